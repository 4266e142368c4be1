"""Charges memory to the account of the request or job in hand. Each charge is also a checkpoint."""

from contextvars import ContextVar
from typing import Protocol

from costline.progress import checkpoint


class Charged(Protocol):
    def claim(self, nbytes: int, what: str, way_out: str) -> None: ...
    def hold(self, nbytes: int, what: str, way_out: str) -> None: ...


# Outside a request or a job there is no budget.
account: ContextVar[Charged | None] = ContextVar("account", default=None)


def claim(nbytes: int, what: str, way_out: str) -> None:
    """Waits for `nbytes` of room beside what the request holds, or refuses.

    A request is charged the largest of its claims, until it ends. `what` is a phrase such as "this fit".
    """
    if charged := account.get():
        checkpoint()
        charged.claim(nbytes, what, way_out)


def hold(nbytes: int, what: str, way_out: str) -> None:
    """Like `claim`, for what stays until the request ends, such as its body or its table. Holds add up."""
    if charged := account.get():
        checkpoint()
        charged.hold(nbytes, what, way_out)
