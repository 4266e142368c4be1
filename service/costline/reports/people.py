"""Who made a stored document, and who approved a model. Only a service knows either, and says so in a citation."""

from costline.documents.common import Approval, Citable
from costline.documents.origin import Origin


def by_author(document: Citable) -> str:
    """Words to follow a date or a verb, such as " by ana". Empty if the author is not known."""
    return _by(document.citation.author if document.citation else None)


def approvals(document: Citable) -> list[str]:
    """A sentence for each alias that points at the model."""
    return list(map(_in_words, document.citation.approvals)) if document.citation else []


def origin(document: Citable) -> str:
    """Where a model or an estimate that was read from a file came from. Empty for any other."""
    sent: Origin | None = getattr(document, "origin", None)
    if sent is None:
        return ""
    source = "another installation exported" if sent.identifier else "was saved in Python"
    text = f"{'Imported' if document.citation else 'Loaded'}{by_author(document)} from a file that {source}"
    text += f", sent by {sent.sent_by}" if sent.sent_by else ""
    text += f". It was made on {sent.created_at[:10]}" + (f", and is {sent.library} there." if sent.library else ".")
    if getattr(document, "rows", None):
        text += " Its past projects stayed with the sender, so it has no refit, update, analogies or diagnostics."
        text += " Its accuracy is as the sender measured it."
    return text


def _in_words(approval: Approval) -> str:
    # An alias such as "trial" is no approval.
    act = "Approved" if approval.alias.lower() == "approved" else f"Marked '{approval.alias}'"
    when = f"{approval.at[:10]} at {approval.at[11:16]} UTC"
    return f"{act}{_by(approval.by)} on {when}, as version {approval.version} of {approval.name}."


def _by(name: str | None) -> str:
    return f" by {name}" if name else ""
