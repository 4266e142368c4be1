import pytest

from costline.errors import Refusal, within
from costline.messages import option
from costline.server.web.editing.draft import Draft
from costline.server.web.html_form import HtmlForm, path
from costline.specs.estimates import Element


def test_a_request_fills_the_fields_that_its_paths_name():
    form = HtmlForm.filled_from({"rows": [{"cum.n": 2.0, "cum": True, "50%": 0.1}], "name": None})

    assert [form.text(path("rows", 0, name)) for name in ("cum.n", "cum", "50%")] == ["2", "true", "0.1"]
    assert form.text("name") is None


def test_clearing_a_field_spares_those_that_only_start_like_it():
    form = HtmlForm([("part", "a"), ("part.name", "b"), ("parts", "c")])
    form.clear("part")

    assert (form.has_any("part"), form.text("parts")) == (False, "c")


def test_blank_rows_are_closed_up_in_the_order_of_their_numbers():
    form = HtmlForm([("rows.10.x", "last"), ("rows.0.x", " "), ("rows.2.x", "first"), ("rows.junk.x", "no")])

    assert form.rows("rows", spare=1) == ["rows.2", "rows.10", "rows.11"]
    assert [form.text(f"{row}.x") for row in form.compact("rows")] == ["first", "last"]
    assert form.rows("rows") == ["rows.0", "rows.1"]


def test_a_name_of_endless_dots_is_only_a_field():
    name = "a." * 5000
    form = HtmlForm([(name, "1")])

    assert (form.text(name), form.has_any("a")) == ("1", True)


def test_a_schemas_fault_finds_its_field():
    form, body = HtmlForm(), {"name": "Wing", "cost": {"distribution": "normal", "sd": -1.0}}
    with form.catching_faults():
        form.validated(Element, body, "part")

    assert form.status == 422
    assert form.take_fault("part.cost.mean") == "Fill this in."
    assert form.take_other_faults() == ["This should be at least 0."]


@pytest.mark.parametrize(
    ("path", "field"),
    [
        (("steps", 0, "year"), "steps.0.year"),
        (("inputs", "cum.n"), "inputs.cum%2En"),
        (("target", "part"), "target"),
        (("steps", 0, "not_on_this_form"), "steps.0"),
        ((), ""),
    ],
)
def test_a_refusal_stands_beside_the_field_at_fault_whatever_it_says(path, field):
    detail = "The column 'name' is text: give `year`."
    form = HtmlForm([("name", "Mine"), ("target", "name"), ("steps.0.year", "year"), ("inputs.cum%2En", "0")])
    with form.catching_faults():
        raise Refusal("invalid_request", detail, path=path)

    assert form.take_fault(field) == detail


def test_a_form_names_options_by_its_labels_and_omits_the_place_that_its_field_shows():
    form = HtmlForm([("steps.0.where", "x")])
    with form.catching_faults(), within("steps", 0, place="Step 1"), within("where"), within(place="At position 3"):
        raise Refusal("invalid_request", "'keep_totals' is a column. Set " + option("keep_totals") + ".")

    said = "At position 3: 'keep_totals' is a column. Set “Keep totals as projects”."
    assert form.take_fault("steps.0.where") == said


def draft(**parents):
    return Draft(elements=[Element(name=name, parent=parent) for name, parent in parents.items()])


def outline(draft):
    return [(depth, draft.elements[place].name) for depth, place in draft.in_order()]


def test_an_outline_puts_parts_under_their_element_and_hides_no_circle():
    tangled = draft(wing="AIR", x="y", air=None, y="x", sea=None)

    assert outline(tangled) == [(0, "air"), (1, "wing"), (0, "sea"), (0, "x"), (1, "y")]


def test_parts_follow_their_element_when_it_is_renamed_and_move_up_when_it_goes():
    whole = draft(all=None, air="all", wing="Air")

    renamed = whole.with_element(1, Element(name="craft", parent="all"))
    assert outline(renamed) == [(0, "all"), (1, "craft"), (2, "wing")]
    assert outline(whole.without_element(1)) == [(0, "all"), (1, "wing")]


def test_a_renamed_input_keeps_its_place():
    renamed = Draft(inputs={"a": 1, "b": 2}).with_input("a", "c", 3)

    assert list(renamed.inputs.items()) == [("c", 3), ("b", 2)]
