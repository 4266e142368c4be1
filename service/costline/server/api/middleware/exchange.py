"""One request's `receive` and `send`: charges its body and answer, and times its work and a slow sender."""

import asyncio
import time
from collections.abc import Awaitable

from starlette.types import Message, Receive, Scope, Send

from costline import progress
from costline.errors import Refusal
from costline.server.errors import HttpRefusal
from costline.server.resources import allocator
from costline.server.resources.account import Account
from costline.server.resources.budget import SMALL_BYTES
from costline.server.resources.time_limit import RequestTimer
from costline.server.settings import Settings

# The server would take a whole answer into its buffer, and keep it uncharged for a caller who never reads.
_PIECE_BYTES = 256 * 2**10
# A body up to this size is not charged: the server's own buffer is as large.
_FREE_BODY_BYTES = 64 * 2**10
_SEND_LESS = "Send fewer rows or columns, or use Parquet, which is smaller."


class HungUp(progress.Stopped):
    pass


class Exchange:
    """Sets no timer and starts no task, which would slow a one-row prediction. `check_timeout` is called instead."""

    _received = _charged = 0
    _body_is_read = _is_overdue = _is_cut_off = False
    _waiting_task: asyncio.Task[object] | None = None
    _waiting_since = 0.0
    # Seconds by which the client has fallen behind `min_bytes_per_second`.
    _behind = 0.0
    _listener: asyncio.Future[None] | None = None

    def __init__(self, scope: Scope, receive: Receive, send: Send, account: Account, settings: Settings) -> None:
        self._scope, self._receive, self._send = scope, receive, send
        self._account, self._settings = account, settings
        self.timer = RequestTimer(settings, account.working_time)

    async def receive(self) -> Message:
        if self._listener:
            return await self._receive_after_listener(self._listener)
        if self._body_is_read:
            return await self._receive()
        message = await self._wait_for_client(self._receive())
        size = len(message.get("body", b""))
        self._received += size
        if message.get("more_body"):
            self._credit(size)
        else:
            self._body_is_read = True
        if self._received > _FREE_BODY_BYTES:
            await self._charge_for_the_body()
        # The time that a body takes to arrive is the client's.
        self.timer.restart()
        return message

    def send(self, message: Message) -> Awaitable[None]:
        if message["type"] == "http.response.start":
            self._charge_for_the_answer(message)
        return self._send(message) if len(message.get("body", b"")) <= _PIECE_BYTES else self._send_in_pieces(message)

    def stop_if_hung_up_or_late(self, _done: float | None) -> None:
        if self._listener and self._listener.done():
            raise HungUp
        self.timer.check()

    def check_timeout(self, *, cut_off: bool) -> None:
        """Called a few times a second. With `cut_off`, no more time is spent waiting for a body."""
        self._is_cut_off = cut_off
        if self._waiting_task:
            behind = self._behind + time.monotonic() - self._waiting_since
            if (self._is_cut_off or behind > self._settings.max_stall_seconds) and not self._is_overdue:
                self._is_overdue = True
                self._waiting_task.cancel()
        elif not self._listener and (self._body_is_read or self._declared_length() == 0):
            self._listener = asyncio.ensure_future(self._until_hung_up())

    def close(self) -> None:
        if self._listener:
            self._listener.cancel()
        if self._charged > SMALL_BYTES and not self._body_is_read:
            # Other bodies cannot reuse the freed block, so it is returned to the operating system.
            allocator.give_back()

    async def _wait_for_client(self, step: Awaitable[Message]) -> Message:
        """Cancelled if `check_timeout` finds it overdue."""
        task = self._waiting_task = asyncio.current_task()
        self._waiting_since = time.monotonic()
        try:
            return await step
        except asyncio.CancelledError:
            if task and self._is_overdue and not task.uncancel():
                raise self._too_slow() from None
            raise
        finally:
            self._waiting_task = None

    def _credit(self, nbytes: int) -> None:
        """`_behind` never goes below zero, so a fast start does not excuse a later stall."""
        waited = time.monotonic() - self._waiting_since
        self._behind = max(0, self._behind + waited - nbytes / self._settings.min_bytes_per_second)

    async def _charge_for_the_body(self) -> None:
        """As it arrives, so that a length that is only declared takes nothing from others."""
        # A growing buffer over-allocates by an eighth.
        needed = self._received * 9 // 8
        at_least = needed if self._charged else max(needed, self._declared_length() or 0)
        self._account.refuse_if_never_fits(at_least, "this body", _SEND_LESS, status=413)
        more, arriving = needed - self._charged, not self._body_is_read
        await self._account.hold_body(more, _SEND_LESS, self._stop_if_cut_off, arriving=arriving)
        self._charged = needed

    def _charge_for_the_answer(self, start: Message) -> None:
        """Whatever its route claimed. The memory is taken already, so without room it is refused at once."""
        for name, value in start["headers"]:
            # Whoever stored something must learn its id.
            if name == b"content-length" and int(value) > _PIECE_BYTES and start["status"] not in (201, 202):
                self._account.cover(int(value), "this answer", "Ask for less at a time.")

    def _stop_if_cut_off(self) -> None:
        if self._is_cut_off and not self._body_is_read:
            raise self._too_slow()

    def _too_slow(self) -> Refusal:
        if self._is_cut_off:
            return Refusal("busy", "Costline is shutting down, and the body had not all arrived. Send it again.")
        return HttpRefusal(
            "invalid_request",
            f"The body stalled after {self._received:,} bytes: it fell {self._settings.max_stall_seconds:g} seconds "
            f"(COSTLINE_MAX_STALL_SECONDS) behind a pace of {self._settings.min_bytes_per_second:,} bytes a second "
            "(COSTLINE_MIN_BYTES_PER_SECOND). Check Content-Length and the connection, and send it again.",
            status=408,
        )

    async def _send_in_pieces(self, message: Message) -> None:
        """The HTTP protocol closes the connection of a client that reads too slowly."""
        body, more = message["body"], message.get("more_body", False)
        if not more:
            self._account.keep_only(len(body))
        for start in range(0, len(body), _PIECE_BYTES):
            end = start + _PIECE_BYTES
            piece = {"type": "http.response.body", "body": body[start:end], "more_body": more or end < len(body)}
            await self._send(piece)

    async def _until_hung_up(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass

    async def _receive_after_listener(self, listener: asyncio.Future[None]) -> Message:
        if not self._body_is_read:
            self._body_is_read = True
            return {"type": "http.request"}
        await asyncio.shield(listener)
        return {"type": "http.disconnect"}

    def _declared_length(self) -> int | None:
        """None for a body that comes in chunks."""
        headers = dict(self._scope["headers"])
        return None if b"transfer-encoding" in headers else int(headers.get(b"content-length", 0))
