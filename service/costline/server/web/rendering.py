"""Makes a page from a template, under a policy that lets nothing in from elsewhere."""

from functools import cache
from hashlib import sha256
from importlib.resources import files
from secrets import token_hex
from typing import Any
from urllib.parse import quote, urlencode

from fastapi.responses import HTMLResponse

from costline.data.formulas.spelling import name_in_formula
from costline.figures import as_given
from costline.reports.html.templating import environment, printable
from costline.reports.reproduction import printed
from costline.reports.wording import money_text
from costline.server.operations.caller import Caller
from costline.server.settings import Settings
from costline.server.web import page_size, wording
from costline.server.web.html_form import path
from costline.server.web.option_labels import with_labels

_HEADERS = {
    # The charts' shapes carry their colours in `style` attributes.
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "style-src-attr 'unsafe-inline'; img-src data:; connect-src 'self'; form-action 'self'; "
    "base-uri 'none'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
}

_TEMPLATES = environment("costline.server.web")
_TEMPLATES.finalize = lambda value: page_size.counted(printable(value))
_TEMPLATES.filters.update(
    as_given=as_given,
    in_formula=name_in_formula,
    money=money_text,
    printed=printed,
    query=lambda pairs: urlencode(pairs, doseq=True, quote_via=quote),
    with_labels=with_labels,
)
_TEMPLATES.globals.update(new_token=lambda: token_hex(16), path=path, wording=wording)


@cache
def assets() -> dict[str, str]:
    """By file name. The pages' style sheet starts with the reports'."""
    sheets = ("report.css", "dataset.css", "estimate.css", "app.css")
    scripts = (files("costline.server.web") / "templates" / name for name in ("app.js", "kept.js"))
    return {
        "app.css": "\n".join(_TEMPLATES.get_template(name).render() for name in sheets),
        "app.js": "\n".join(script.read_text(encoding="utf-8") for script in scripts),
    }


@cache
def _assets_hash() -> str:
    """In the assets' addresses, so that a browser may keep them until they change."""
    return sha256("".join(assets().values()).encode()).hexdigest()[:12]


def page(settings: Settings, caller: Caller, template: str, status: int = 200, /, **context: Any) -> HTMLResponse:
    root = settings.root_path
    pieces = _TEMPLATES.get_template(f"pages/{template}.html").generate(
        root=root,
        app=f"{root}/app",
        role=caller.role,
        signed_in_as=caller.name,
        writes=caller.has("write"),
        approves=caller.has("approve"),
        has_keys=bool(settings.api_keys),
        assets_hash=_assets_hash(),
        **context,
    )
    with page_size.counting(settings):
        return HTMLResponse(page_size.encoded(list(pieces)), status, _HEADERS)
