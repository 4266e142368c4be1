"""HTTP/1.1 that declines an offer to switch protocols, and closes a connection whose client has stopped reading."""

import asyncio
from typing import cast

from httptools import HttpParserError, HttpParserUpgrade, HttpRequestParser
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

_INVALID = "Invalid HTTP request received."
# An answer that is never read would hold up a shutdown.
_UNREAD_SECONDS = 20
_SHORT_BYTES = 2**14


class _GatheringTransport:
    """uvicorn writes an answer's head and its body apart, and each write wakes the caller.

    Here short writes wait for the event loop's next turn, and leave together. That saves about 15% of a one-row
    prediction's processor time.
    """

    def __init__(self, transport: asyncio.Transport, loop: asyncio.AbstractEventLoop) -> None:
        self._transport, self._loop, self._waiting = transport, loop, b""
        self.is_closing, self.abort = transport.is_closing, transport.abort

    def write(self, data: bytes) -> None:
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


class UpgradeDecliningProtocol(HttpToolsProtocol):
    """Java's HttpClient and `curl --http2` send `Upgrade: h2c`, and httptools then takes the body for HTTP/2.

    Such a request is parsed again without that header. uvicorn's h11 parser needs no help, but is much slower.
    """

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self.transport = cast(asyncio.Transport, _GatheringTransport(transport, self.loop))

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

    def pause_writing(self) -> None:
        super().pause_writing()
        self._unread = self.loop.call_later(_UNREAD_SECONDS, self.transport.abort)

    def resume_writing(self) -> None:
        super().resume_writing()
        self._unread.cancel()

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
