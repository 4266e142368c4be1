"""What else changes when an element or an input is removed, which the editor says before it does so."""

from costline.errors import quoted
from costline.reports.estimate import stated
from costline.server.web.editing.draft import Draft
from costline.server.web.editing.references import Part, References


def consequences_of_removing(draft: Draft, part: Part, references: References) -> list[str]:
    """A sentence for each."""
    sentences = []
    if isinstance(part, int) and (parts := [draft.labels[one] for one in draft.parts_of(part)]):
        gone, lost = draft.elements[part], []
        if gone.times is not None:
            lost.append(f"be multiplied by {stated.in_words(gone.times)}")
        if gone.convert is not None:
            lost.append(f"be converted at {stated.in_words(gone.convert)}")
        if gone.probability is not None:
            lost.append(f"have only a {stated.percent(gone.probability)} chance")
        if gone.spend:
            lost.append("take its years of spending")
        if lost:
            sentences.append(f"{quoted(parts)} will stay, and will no longer {', or '.join(lost)}.")
    if readers := references.readers_of(part):
        sentences.append(f"It is read by {quoted(readers)}, which you will then have to change.")
    return sentences
