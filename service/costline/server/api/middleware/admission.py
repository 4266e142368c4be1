"""Runs every request under the memory budget and a time limit, and stops it when its caller stalls or hangs up."""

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
from costline.server.resources import memory
from costline.server.resources.account import Account
from costline.server.resources.time_limit import RequestTimer

current_account: ContextVar[Account] = ContextVar("account")
current_timer: ContextVar[RequestTimer] = ContextVar("timer")

_CHECK_SECONDS = 0.2
# After a signal to stop, how long a body may still be on its way.
_SHUTDOWN_GRACE_SECONDS = 1


class Admission:
    def __init__(self, app: ASGIApp, workspace: Workspace, metrics: Monitor) -> None:
        self._app = app
        self._workspace = workspace
        self._metrics = metrics
        self._in_progress: set[Exchange] = set()
        self._cut_off_at = math.inf

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._run_lifespan(scope, receive, send)
        account = self._workspace.new_account()
        exchange = Exchange(scope, receive, send, account, self._workspace.settings)
        # Each request has a task of its own.
        current_account.set(account)
        current_timer.set(exchange.timer)
        account.charge_task()
        progress.watch_task(exchange.stop_if_hung_up_or_late)
        self._in_progress.add(exchange)
        try:
            await self._app(scope, exchange.receive, exchange.send)
        except (HungUp, ClientDisconnect) as error:
            _drop_tracebacks(error)
            raise ClientDisconnect from None
        except (progress.Halted, Refusal) as error:
            _drop_tracebacks(error)
            _stop_watching()
            raise error.refusal if isinstance(error, progress.Halted) else error from None
        except Exception:
            _stop_watching()
            raise
        finally:
            self._in_progress.remove(exchange)
            exchange.close()
            account.keep_only(0)

    async def _run_lifespan(self, scope: Scope, receive: Receive, send: Send) -> None:
        """The application's lifespan, with the timeout checks running beside it."""
        _on_stop_signal(self._begin_shutdown)
        checks = asyncio.create_task(self._check_timeouts())
        try:
            await self._app(scope, receive, send)
        finally:
            checks.cancel()

    async def _check_timeouts(self) -> None:
        while True:
            await asyncio.sleep(_CHECK_SECONDS)
            cut_off = time.monotonic() > self._cut_off_at
            for exchange in self._in_progress:
                exchange.check_timeout(cut_off=cut_off)
            self._metrics.observe_memory(self._workspace.budget.used, self._workspace.budget.waiting)

    def _begin_shutdown(self) -> None:
        self._cut_off_at = min(self._cut_off_at, time.monotonic() + _SHUTDOWN_GRACE_SECONDS)


def _stop_watching() -> None:
    """The page that shows a failure is made afterwards, and must be neither stopped nor left charged."""
    memory.account.set(None)
    progress.watch_task(lambda _done: None)


def _drop_tracebacks(error: BaseException) -> None:
    """A traceback would keep the work's memory alive, uncharged, while the refusal is sent."""
    link: BaseException | None = error
    while link:
        link.__traceback__ = None
        link = link.__context__


def _on_stop_signal(notice: Callable[[], None]) -> None:
    """ASGI tells of a shutdown only once every request has ended, so this listens for the server's own signals."""
    if threading.current_thread() is not threading.main_thread():
        return
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def handle(number: int, frame: FrameType | None) -> None:
        notice()
        if callable(previous := handlers[signal.Signals(number)]):
            previous(number, frame)

    for number in filter(lambda number: callable(handlers[number]), handlers):
        signal.signal(number, handle)
