"""Short writes leave together, in order, and none is lost."""

import asyncio
from unittest.mock import Mock, call

from costline.api.http_protocol import _GatheringTransport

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
