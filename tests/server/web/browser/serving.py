"""Costline on a loopback port, but in this process: it starts at once, and a test says when a job runs."""

import threading
from contextlib import contextmanager
from types import SimpleNamespace

import httpx2
import uvicorn

from tests.support.in_process import migrated_app
from tests.support.service import PATIENCE_SECONDS, WRITE_KEY, bearer, eventually
from tests.support.tools import free_port


@contextmanager
def serving(**settings):
    app, port = migrated_app(**settings), free_port()
    server = uvicorn.Server(uvicorn.Config(app, port=port, log_config=None, proxy_headers=False))
    thread = threading.Thread(target=server.run, daemon=True)
    thread.start()
    eventually(lambda: server.started)
    options = {"headers": bearer(WRITE_KEY), "timeout": PATIENCE_SECONDS, "trust_env": False}
    try:
        with httpx2.Client(base_url=f"http://127.0.0.1:{port}", **options) as api:
            yield SimpleNamespace(api=api, port=port, workspace=app.state.service.workspace)
    finally:
        server.should_exit = True
        thread.join()
