"""How a name or a label is written in a formula. Printed equations follow the same rules, so they can be read back."""

import re

BARE_NAME = r"[^\W\d][\w.]*"

_KEYWORD = re.compile("and|or|not|in|true|false", re.IGNORECASE)


def is_bare(name: str) -> bool:
    """Whether the name can stand without brackets."""
    return bool(re.fullmatch(BARE_NAME, name)) and not _KEYWORD.fullmatch(name)


def bracketed(text: str) -> str:
    return f"[{text.replace(']', ']]')}]"


def unwrapped(written: str) -> str:
    """What a name or a text says. Inside brackets or quotes, the closing mark is written twice."""
    if written[0] not in "['\"":
        return written
    closing = written[-1]
    return written[1:-1].replace(2 * closing, closing)


def name_in_formula(name: str) -> str:
    """A name that is not a plain word stands in brackets."""
    return name if is_bare(name) else bracketed(name)


def text_in_formula(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
