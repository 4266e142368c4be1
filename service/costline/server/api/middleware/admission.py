"""Runs every request under the memory budget, and stops it when its caller stalls or hangs up."""

import asyncio
import math
import signal
import threading
import time
from collections.abc import Callable
from contextvars import ContextVar
from types import FrameType

from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Receive, Scope, Send

from costline import progress
from costline.errors import Refusal
from costline.server.api.middleware.exchange import Exchange, HungUp
from costline.server.api.middleware.monitoring import Monitor
from costline.server.operations.workspace import Workspace
from costline.server.resources.account import Account

current_account: ContextVar[Account] = ContextVar("account")

_PATROL_SECONDS = 0.2
# After a signal to stop, how long a body may still be on its way.
_LAST_CALL_SECONDS = 1


class Admission:
    def __init__(self, app: ASGIApp, workspace: Workspace, metrics: Monitor) -> None:
        self._app = app
        self._workspace = workspace
        self._metrics = metrics
        self._in_hand: set[Exchange] = set()
        self._cut_off_at = math.inf

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._patrolled(scope, receive, send)
        account = self._workspace.new_account()
        exchange = Exchange(scope, receive, send, account, self._workspace.settings)
        # Each request has a task of its own, so these need no undoing.
        current_account.set(account)
        account.charge_task()
        progress.watch_task(exchange.stop_if_hung_up)
        self._in_hand.add(exchange)
        try:
            await self.dispatch(scope, exchange.receive, exchange.send)
        except (HungUp, ClientDisconnect) as error:
            _let_go(error)
            raise ClientDisconnect from None
        except (progress.Halted, Refusal) as error:
            _let_go(error)
            raise error.refusal if isinstance(error, progress.Halted) else error from None
        finally:
            self._in_hand.remove(exchange)
            exchange.close()
            account.keep_only(0)

    async def dispatch(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._app(scope, receive, send)

    async def _patrolled(self, scope: Scope, receive: Receive, send: Send) -> None:
        """The application's lifespan, with the patrol beside it."""
        _before_the_server_stops(self._call_time)
        patrol = asyncio.create_task(self._patrol())
        try:
            await self._app(scope, receive, send)
        finally:
            patrol.cancel()

    async def _patrol(self) -> None:
        while True:
            await asyncio.sleep(_PATROL_SECONDS)
            cut_off = time.monotonic() > self._cut_off_at
            for exchange in self._in_hand:
                exchange.check_timeout(cut_off=cut_off)
            self._metrics.observe_memory(self._workspace.budget.used, self._workspace.budget.waiting)

    def _call_time(self) -> None:
        self._cut_off_at = min(self._cut_off_at, time.monotonic() + _LAST_CALL_SECONDS)


def _let_go(error: BaseException) -> None:
    """A traceback would keep the work's memory alive, uncharged, while the refusal is sent."""
    link: BaseException | None = error
    while link:
        link.__traceback__ = None
        link = link.__context__


def _before_the_server_stops(notice: Callable[[], None]) -> None:
    """ASGI tells of a shutdown only once every request has ended, so this listens for the server's own signals."""
    if threading.current_thread() is not threading.main_thread():
        return
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def handle(number: int, frame: FrameType | None) -> None:
        notice()
        if callable(servers := handlers[signal.Signals(number)]):
            servers(number, frame)

    for number in filter(lambda number: callable(handlers[number]), handlers):
        signal.signal(number, handle)
