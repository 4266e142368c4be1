"""Who made a stored document, and who approved a model. Only a service knows either, and says so in a citation."""

from costline.documents.common import Approval, Citable


def by_author(document: Citable) -> str:
    """Words to follow a date or a verb, such as " by ana". Empty if the author is not known."""
    return _by(document.citation.author if document.citation else None)


def approvals(document: Citable) -> list[str]:
    """A sentence for each alias that points at the model."""
    return list(map(_in_words, document.citation.approvals)) if document.citation else []


def _in_words(approval: Approval) -> str:
    # An alias such as "trial" is no approval.
    act = "Approved" if approval.alias.lower() == "approved" else f"Marked '{approval.alias}'"
    when = f"{approval.at[:10]} at {approval.at[11:16]} UTC"
    return f"{act}{_by(approval.by)} on {when}, as version {approval.version} of {approval.name}."


def _by(name: str | None) -> str:
    return f" by {name}" if name else ""
