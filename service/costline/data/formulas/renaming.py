"""Changes the names that a formula reads, and leaves its texts, functions and spacing as they were typed."""

from collections.abc import Callable

from costline.data.formulas.parsing import parse
from costline.data.formulas.spelling import bracketed, name_in_formula
from costline.limits import Limits


def renamed(text: str, rename: Callable[[str], str], limits: Limits) -> str:
    names = [one for one in parse(text, limits).operations if one.kind in ("name", "level")]
    pieces, done = [], 0
    for one in sorted(names, key=lambda one: one.position):
        if (name := rename(one.word)) != one.word:
            start = one.position - 1
            is_bracketed = text[start] == "["
            pieces += [text[done:start], bracketed(name) if is_bracketed else name_in_formula(name)]
            done = start + len(bracketed(one.word) if is_bracketed else one.word)
    return "".join([*pieces, text[done:]])
