"""A browser with no script: it reads a page's forms, fills them in by their labels, and sends them."""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urlencode, urljoin, urlsplit

_VOID = {"input", "meta", "link", "br", "wbr", "hr", "img"}


@dataclass(eq=False)
class Tag:
    name: str
    attributes: dict
    parent: "Tag | None" = field(default=None, repr=False)
    children: list = field(default_factory=list, repr=False)

    def __getitem__(self, name):
        return self.attributes.get(name)

    def has(self, name):
        return name in self.attributes

    def all(self, *names, of_class=None):
        found, waiting = [], self.children[::-1]
        while waiting:
            if isinstance(tag := waiting.pop(), Tag):
                if (not names or tag.name in names) and (not of_class or of_class in (tag["class"] or "").split()):
                    found.append(tag)
                waiting += tag.children[::-1]
        return found

    def inside(self, name):
        return self.parent and (self.parent if self.parent.name == name else self.parent.inside(name))

    @property
    def raw(self):
        return "".join(child if isinstance(child, str) else child.raw for child in self.children)

    @property
    def text(self):
        return " ".join(self.raw.split())


class _Tree(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.root = self._at = Tag("", {})
        self.feed(html)

    def handle_starttag(self, name, attributes):
        self._at.children.append(tag := Tag(name, dict(attributes), self._at))
        if name not in _VOID and not (name == "option" and self._at.name == "datalist"):
            self._at = tag

    def handle_endtag(self, name):
        if name not in _VOID:
            assert self._at.name == name, f"</{name}> closes <{self._at.name}>"
            self._at = self._at.parent

    def handle_data(self, text):
        self._at.children.append(text)


def value_of(control):
    """What a browser would send for it, or None."""
    if control.name == "select":
        options = control.all("option")
        return next((one["value"] for one in [*(one for one in options if one.has("selected")), *options]), None)
    if control.name == "textarea":
        return "\r\n".join(control.raw.splitlines())
    if control["type"] == "checkbox":
        return control["value"] if control.has("checked") else None
    return control["value"] if control["type"] == "hidden" else "".join((control["value"] or "").splitlines())


class Plain:
    def __init__(self, client, address="/"):
        self.client = client
        self.open(address)

    def open(self, address):
        return self._show(self.client.get(address))

    def _show(self, response):
        self.response, self.status, self.path = response, response.status_code, response.url.path
        self.is_download = response.headers.get("content-disposition", "").startswith("attachment")
        self.page = _Tree("" if self.is_download else response.text).root
        return self

    @property
    def id(self):
        return self.path.rpartition("/")[2]

    @property
    def text(self):
        return self.page.all("main")[0].text

    @property
    def title(self):
        return self.page.all("h1")[0].text

    @property
    def headlines(self):
        return {name.text: value.text for name, value in zip(self.page.all("dt"), self.page.all("dd"), strict=True)}

    @property
    def faults(self):
        """By the label or the legend that each stands under. One for the whole form stands under ''."""

        def place(fault):
            names = [one for one in fault.parent.children if isinstance(one, Tag) and one.name in ("label", "legend")]
            return names[0].text if names else ""

        return {place(fault): fault.text for fault in self.page.all("p", of_class="fault")}

    @property
    def links(self):
        return [urljoin(str(self.response.url), link["href"]) for link in self.page.all("a")]

    def control(self, label, place=0):
        found = [one for one in self.page.all("label") if one.text == label]
        assert found, f"{label!r} is not among {[one.text for one in self.page.all('label')]} {self.faults}"
        if not found[place]["for"]:
            return found[place].all("input")[0]
        return next(one for one in self.page.all("input", "select", "textarea") if one["id"] == found[place]["for"])

    def value(self, label, place=0):
        return value_of(self.control(label, place))

    def fill(self, fields):
        """By label, or by label and place. A box takes True or False, and a choice its words or its value."""
        for label, value in fields.items():
            control = self.control(*label) if isinstance(label, tuple) else self.control(label)
            if control.name == "select":
                options = control.all("option")
                chosen = [one for one in options if value in (one.text, one["value"])]
                assert chosen, f"{value!r} is not among {[one.text for one in options]}"
                for one in options:
                    _set(one, "selected", one is chosen[0])
            elif control.name == "textarea":
                control.children = [value]
            elif control["type"] == "checkbox":
                _set(control, "checked", value)
            else:
                control.attributes["value"] = value
        return self

    def choose(self, label, value):
        """A choice that brings other fields."""
        return self.fill({label: value}).press("Update the form")

    def follow(self, words):
        link = next(one for one in self.page.all("a") if words in (one.text, one["aria-label"]))
        return self.open(urljoin(str(self.response.url), link["href"]))

    def request_of(self, words):
        """The method, address and fields of the button that starts with those words."""
        buttons = sorted((one for one in self.page.all("button") if one.text.startswith(words)), key=lambda b: b.text)
        assert buttons, f"There is no button {words!r}: {self.text[:300]}"
        return self.request_by(buttons[0])

    def request_by(self, button):
        form = button.inside("form")
        controls = [one for one in form.all("input", "select", "textarea") if one["type"] != "file"]
        fields = [(one["name"], value_of(one)) for one in controls] + [(button["name"], button["value"])]
        address = urljoin(str(self.response.url), button["formaction"] or form["action"] or self.path)
        return button["formmethod"] or form["method"], address, [pair for pair in fields if None not in pair]

    def press(self, words):
        return self.send(*self.request_of(words))

    def send(self, method, address, fields):
        if method == "get":
            return self.open(f"{urlsplit(address).path}?{urlencode(fields)}")
        headers = {"Content-Type": "application/x-www-form-urlencoded", "Sec-Fetch-Site": "same-origin"}
        return self._show(self.client.post(address, content=urlencode(fields), headers=headers))

    def upload(self, content, name="costs.csv", button="Read it"):
        _, address, fields = self.request_of(button)
        files, headers = {"file": (name, content)}, {"Sec-Fetch-Site": "same-origin"}
        return self._show(self.client.post(address, data=dict(fields), files=files, headers=headers))

    def sign_in(self, key):
        return self.fill({"Key": key}).press("Sign in")


def _set(tag, attribute, is_set):
    tag.attributes.pop(attribute, None)
    if is_set:
        tag.attributes[attribute] = None


def shown(number):
    """A figure of a page, which has four digits."""
    return float(number.replace(",", "").replace("−", "-"))
