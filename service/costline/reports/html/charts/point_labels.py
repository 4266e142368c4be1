"""Finds a place for a point's label where it covers no point and no other label."""

from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import east_asian_width

import numpy as np

from costline.estimation.arrays import Floats

# In points: an ordinary letter's width, a line's height, and the room that a drawn point takes around its centre.
_LETTER, _LINE, _RADIUS = 4.4, 9.0, 3.0
BESIDE = 5.0
_DISTANCES = (BESIDE, 12.0, 20.0, 30.0, 45.0)
# Across and up, the most readable first.
_DIRECTIONS = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1))


class Box(NamedTuple):
    """In points from the chart's lower left."""

    left: float
    bottom: float
    right: float
    top: float

    def is_inside(self, other: "Box") -> bool:
        return (
            other.left <= self.left
            and self.right <= other.right
            and other.bottom <= self.bottom
            and self.top <= other.top
        )

    def overlaps(self, other: "Box") -> bool:
        return (
            self.left < other.right and other.left < self.right and self.bottom < other.top and other.bottom < self.top
        )

    def covers_any(self, points: Floats) -> bool:
        low, high = np.array(self[:2]) - _RADIUS, np.array(self[2:]) + _RADIUS
        return bool(((points > low) & (points < high)).all(axis=1).any())


class Placement(NamedTuple):
    box: Box
    # Where the label lies from its point, each as -1, 0 or 1, and how far off its nearest edge is.
    across: int
    up: int
    distance: float


def width_in_letters(text: str) -> float:
    """In ordinary letters. The browser's font decides, so it cannot be measured here."""
    return sum(1.8 if east_asian_width(one) in "WF" or one in "MWmw" else 1.3 if one.isupper() else 1 for one in text)


def clear_place(text: str, point: Floats, points: Floats, frame: Box, taken: list[Box]) -> Placement | None:
    """The nearest that is clear, if any is."""
    for place in _places(_LETTER * width_in_letters(text), *point.tolist()):
        if place.box.is_inside(frame) and not any(map(place.box.overlaps, taken)) and not place.box.covers_any(points):
            return place
    return None


def _places(width: float, x: float, y: float) -> Iterator[Placement]:
    for distance in _DISTANCES:
        for across, up in _DIRECTIONS:
            left = x + across * distance + (across - 1) * width / 2
            bottom = y + up * distance + (up - 1) * _LINE / 2
            yield Placement(Box(left, bottom, left + width, bottom + _LINE), across, up, distance)
