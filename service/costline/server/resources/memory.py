"""Charges memory to the account of the request or job in hand."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# Takes a number of bytes, what they are for, and the way out. It may wait for room, or raise a refusal.
Charge = Callable[[int, str, str], None]


def _no_charge(nbytes: int, what: str, way_out: str) -> None:
    """Outside a request or a job there is no budget."""


_charges: ContextVar[tuple[Charge, Charge]] = ContextVar("charges", default=(_no_charge, _no_charge))


def claim(nbytes: int, what: str, way_out: str) -> None:
    """Called before a step allocates: its peak is about `nbytes`, beside what the request holds.

    A request is charged the largest of its claims, until it ends. `what` is a phrase such as "this fit".
    """
    on_claim, _ = _charges.get()
    on_claim(nbytes, what, way_out)


def hold(nbytes: int, what: str, way_out: str) -> None:
    """Like `claim`, for what stays until the request ends, such as its body or its table. Holds add up."""
    _, on_hold = _charges.get()
    on_hold(nbytes, what, way_out)


@contextmanager
def charged_to(on_claim: Charge, on_hold: Charge = _no_charge) -> Iterator[None]:
    token = _charges.set((on_claim, on_hold))
    try:
        yield
    finally:
        _charges.reset(token)


def charge_task_to(on_claim: Charge, on_hold: Charge) -> None:
    """For the rest of an asyncio task, and the threads that it calls on. Cheaper than `charged_to`."""
    _charges.set((on_claim, on_hold))
