"""Short writes leave together, and a connection is closed only once it has been idle."""

import asyncio
from functools import partial
from unittest.mock import Mock, call

from uvicorn import Config
from uvicorn.server import ServerState

from costline.server.api.http_protocol import UpgradeDecliningProtocol, _GatheringTransport

LONG = b"x" * 20_000


def sent(*steps):
    """What reaches the socket, within one turn of the event loop and then in all."""
    socket = Mock(**{"is_closing.return_value": False})

    def calls():
        return [one for one in socket.mock_calls if one != call.is_closing()]

    async def run():
        transport = _GatheringTransport(socket, asyncio.get_running_loop())
        for step in steps:
            transport.close() if step is None else transport.write(step)
        at_once = calls()
        await asyncio.sleep(0)
        return at_once, calls()

    return asyncio.run(run())


def test_a_head_and_a_short_body_are_one_write():
    assert sent(b"head", b"body") == ([], [call.write(b"headbody")])


def test_a_long_body_follows_its_head_at_once():
    at_once, in_all = sent(b"head", LONG, b"end")

    assert at_once == [call.write(b"head"), call.write(LONG)]
    assert in_all == [*at_once, call.write(b"end")]


def test_closing_sends_what_waits():
    assert sent(b"head", b"body", None) == ([call.write(b"headbody"), call.close()],) * 2


def test_a_connection_outlives_its_idle_limit_while_in_use_and_no_longer():
    async def answer_after_a_wait(scope, receive, send):
        await asyncio.sleep(float(scope["path"][1:]))
        await send({"type": "http.response.start", "status": 204})
        await send({"type": "http.response.body"})

    async def run():
        config = Config(answer_after_a_wait, timeout_keep_alive=0.3, log_config=None, ws="none")
        protocol = partial(UpgradeDecliningProtocol, config, ServerState(), {})
        async with await asyncio.get_running_loop().create_server(protocol, "127.0.0.1") as server:
            reader, writer = await asyncio.open_connection(*server.sockets[0].getsockname())
            for seconds in (0, 0.5, 0, 0.1):
                writer.write(f"GET /{seconds} HTTP/1.1\r\n\r\n".encode())
                assert b" 204 " in await reader.readuntil(b"\r\n\r\n")
            assert await asyncio.wait_for(reader.read(), 10) == b""
            writer.close()

    asyncio.run(run())
