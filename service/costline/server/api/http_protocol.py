"""HTTP/1.1 that declines an offer to switch protocols, and closes the connection of a client that is too slow."""

import asyncio
import socket
from contextlib import suppress
from typing import Any, cast

from httptools import HttpParserError, HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_INVALID = "Invalid HTTP request received."
_SHORT_BYTES = 2**14
_MOST_HEAD_BYTES = 2**20
# What the buffers of both systems may hold of an answer. The client reads that much before the server sees it read.
_MOST_BUFFERED_BYTES = 16 * 2**20
_MOST_UNSENT_BYTES = 2**18


class _GatheringTransport:
    """uvicorn writes an answer's head and its body apart, and each write wakes the caller.

    Here short writes wait for the event loop's next turn, and leave together. That saves about 15% of a one-row
    prediction's processor time.
    """

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport, self._loop, self._waiting = transport, loop, b""
        self.is_closing, self.abort = transport.is_closing, transport.abort
        self.written = 0

    def write(self, data: bytes) -> None:
        self.written += len(data)
        if len(self._waiting) + len(data) > _SHORT_BYTES:
            # At once, so that a caller who reads slowly holds back whoever is writing.
            self._flush()
            self._transport.write(data)
            return
        if not self._waiting:
            self._loop.call_soon(self._flush)
        self._waiting += data

    def close(self) -> None:
        self._flush()
        self._transport.close()

    def _flush(self) -> None:
        waiting, self._waiting = self._waiting, b""
        if waiting and not self.is_closing():
            self._transport.write(waiting)


def _keep_little_unsent(transport: asyncio.Transport) -> None:
    """Otherwise the system takes megabytes, and a client that reads none of them is owed minutes."""
    with suppress(AttributeError, OSError):
        connection = transport.get_extra_info("socket")
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NOTSENT_LOWAT, _MOST_UNSENT_BYTES)


class UpgradeDecliningProtocol(HttpToolsProtocol):
    """Java's HttpClient and `curl --http2` send `Upgrade: h2c`, and httptools then takes the body for HTTP/2.

    Such a request is parsed again without that header. uvicorn's h11 parser needs no help, but is much slower.
    """

    def data_received(self, data: bytes) -> None:
        self._unset_keepalive_if_required()
        while True:
            try:
                return self.parser.feed_data(data)
            except HttpParserError:
                return self._refuse()
            except HttpParserUpgrade as offer:
                # CONNECT asks for a switch by its method, so there is no header to leave out.
                if self.parser.get_method() == b"CONNECT":
                    return self._refuse()
                (head_length,) = offer.args
                data = self._head_without_upgrade() + data[head_length:]
                self.parser = HttpRequestParser(self)
                # As uvicorn sets up its own parser.
                self.parser.set_dangerous_leniencies(lenient_data_after_close=True)

    def _should_upgrade(self) -> bool:
        """Keeps uvicorn from starting a request that is about to be parsed again."""
        return True

    def _head_without_upgrade(self) -> bytes:
        start = b"%s %s HTTP/%s" % (self.parser.get_method(), self.url, self.parser.get_http_version().encode())
        headers = [b"%s: %s" % (name, value) for name, value in self.headers if name != b"upgrade"]
        return b"\r\n".join([start, *headers, b"", b""])

    def _refuse(self) -> None:
        self.logger.warning(_INVALID)
        self.send_400_response(_INVALID)


class PacedProtocol(UpgradeDecliningProtocol):
    """Holds a client to the least pace while it sends a head or reads an answer. `Exchange` does so for a body."""

    def __init__(self, *arguments: Any, stall_seconds: float, bytes_per_second: int, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._stall_seconds, self._bytes_per_second = stall_seconds, bytes_per_second
        self._unserved: asyncio.TimerHandle | None = None
        self._unserved_bytes = self._head_bytes = 0
        self._unread: asyncio.TimerHandle | None = None
        # Writing earns the client time to read, and waiting for it to read spends that time.
        self._seconds_to_read, self._bytes_credited = stall_seconds, 0
        self._most_seconds_to_read = stall_seconds + _MOST_BUFFERED_BYTES / bytes_per_second

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        _keep_little_unsent(transport)
        self._gathering = _GatheringTransport(transport, self.loop)
        self.transport = cast(asyncio.Transport, self._gathering)
        self._time_unserved()

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        for timer in filter(None, (self._unserved, self._unread)):
            timer.cancel()

    def data_received(self, data: bytes) -> None:
        before = self.scope
        super().data_received(data)
        cycle = self.cycle
        # A request has a scope from its first byte, and a cycle from the end of its head.
        is_in_a_head = self.scope is before and (not cycle or cycle.scope is not before)
        self._head_bytes = self._head_bytes + len(data) if is_in_a_head else 0
        if self._head_bytes > _MOST_HEAD_BYTES:
            self._refuse()
        elif not cycle or cycle.response_complete:
            # Part of a head, or the rest of a body that was refused. Either has cancelled uvicorn's idle timer.
            self._unserved_bytes += len(data)
            if not self._unserved:
                self._time_unserved()
        elif self._unserved:
            self._unserved.cancel()
            self._unserved = None

    def pause_writing(self) -> None:
        super().pause_writing()
        earned = (self._gathering.written - self._bytes_credited) / self._bytes_per_second
        self._bytes_credited = self._gathering.written
        self._time_unread(self._seconds_to_read + earned)

    def resume_writing(self) -> None:
        super().resume_writing()
        self._stop_timing_unread()

    def shutdown(self) -> None:
        """An answer that is never read must not hold up a shutdown."""
        self._most_seconds_to_read = self._stall_seconds
        if self._unread:
            self._stop_timing_unread()
            self._time_unread(self._seconds_to_read)
        super().shutdown()

    def _time_unserved(self) -> None:
        self._unserved, self._unserved_bytes = self.loop.call_later(self._stall_seconds, self._close_unless_sending), 0

    def _close_unless_sending(self) -> None:
        if self._unserved_bytes >= self._stall_seconds * self._bytes_per_second:
            self._time_unserved()
        else:
            self.transport.close()

    def _time_unread(self, seconds: float) -> None:
        seconds = min(seconds, self._most_seconds_to_read)
        self._read_by, self._unread = self.loop.time() + seconds, self.loop.call_later(seconds, self.transport.abort)

    def _stop_timing_unread(self) -> None:
        if self._unread:
            self._unread.cancel()
            self._seconds_to_read, self._unread = self._read_by - self.loop.time(), None
