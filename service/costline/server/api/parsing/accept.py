"""Chooses an answer's format by the `Accept` header."""

import re
from functools import lru_cache
from typing import TypeVar

from costline.server.api.responses import MEDIA_TYPES

Format = TypeVar("Format", bound=str)

_FORMATS = {media_type: format for format, media_type in MEDIA_TYPES.items()}
_FORMATS |= {
    "application/*": "json",
    "*/*": "json",
    "application/x-parquet": "parquet",
    "application/parquet": "parquet",
}
_QUALITY = re.compile(r";\s*q=([01](?:\.\d*)?)")


def preferred(accept: str, offered: tuple[Format, ...]) -> Format:
    return offered[_place_of_preferred(accept, offered)]


@lru_cache(maxsize=32)
def _place_of_preferred(accept: str, offered: tuple[str, ...]) -> int:
    """The best-liked format that is on offer, or the first. A named format beats a wildcard of equal quality."""
    liking: dict[tuple[float, bool], str] = {}
    for choice in accept.lower().split(","):
        media_type = choice.partition(";")[0].strip()
        quality = float(match[1]) if (match := _QUALITY.search(choice)) else 1.0
        if _FORMATS.get(media_type) in offered and quality > 0:
            liking.setdefault((quality, "*" not in media_type), _FORMATS[media_type])
    return offered.index(liking[max(liking)]) if liking else 0
