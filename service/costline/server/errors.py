"""The HTTP status of a refusal."""

from collections.abc import Iterator
from contextlib import contextmanager

from costline.errors import ErrorCode, Refusal

_STATUS = {"not_found": 404, "in_use": 409, "busy": 503, "unauthorized": 401, "forbidden": 403}


class HttpRefusal(Refusal):
    """A refusal whose status does not follow from its code."""

    def __init__(self, code: ErrorCode, message: str, status: int = 422) -> None:
        super().__init__(code, message)
        self.status = status


def status_of(refusal: Refusal) -> int:
    if isinstance(refusal, HttpRefusal):
        return refusal.status
    return 413 if (refusal.limit or "").endswith("_bytes") else _STATUS.get(refusal.code, 422)


@contextmanager
def ignoring_not_found() -> Iterator[None]:
    """Ends the block quietly if what it asks for is not found."""
    try:
        yield
    except Refusal as refusal:
        if refusal.code != "not_found":
            raise
