"""The `costline` command."""

import logging
import os
import secrets
import signal
import sys
import tempfile
import threading
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NoReturn, cast, get_args

import typer
import uvicorn
from pydantic import ValidationError
from sqlalchemy.exc import DBAPIError

from costline.server.api.http_protocol import PacedProtocol
from costline.server.api.middleware.access import is_loopback
from costline.server.api.middleware.logs import configure_logging
from costline.server.resources import allocator
from costline.server.settings import HOW_TO_SET_A_KEY, NAME_RULE, Role, Settings, is_holder_name
from costline.server.storage.backup import BackupFailed, back_up
from costline.server.storage.database import Database, Unavailable
from costline.version import __version__

log = logging.getLogger("costline")

app = typer.Typer(
    help="Cost estimating relationships over HTTP. Settings are COSTLINE_* environment variables.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="Any address but loopback needs COSTLINE_API_KEYS.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="Processes that answer requests and run jobs.")] = 1,
) -> None:
    """Migrate the database, then serve the web pages and the API, and run jobs."""
    settings = _settings()
    if not settings.api_keys and not is_loopback(host):
        _fail(f"With no API key, Costline listens on loopback only, and not on {host!r}. {HOW_TO_SET_A_KEY}")
    if not settings.api_keys and (settings.root_path or settings.cors_origins):
        _fail(f"COSTLINE_ROOT_PATH and COSTLINE_CORS_ORIGINS let others in, so they need a key. {HOW_TO_SET_A_KEY}")
    _set_up_process(settings)
    _migrate_or_exit(settings)
    log.info("Once started, Costline is at http://%s:%d/", f"[{host}]" if ":" in host else host, port)
    # uvicorn raises the signal again once it has shut down, which would report a clean stop as a failure.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    pace: dict[str, Any] = {
        "stall_seconds": settings.max_stall_seconds,
        "bytes_per_second": settings.min_bytes_per_second,
    }
    with ExitStack() as stack:
        if workers > 1:
            # Where the processes pool their metrics.
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="costline-metrics-"))
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        uvicorn.run(
            "costline.server.cli:served_app",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            lifespan="on",
            http=cast(type[PacedProtocol], partial(PacedProtocol, **pace)),
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=round(settings.max_fit_seconds) + 10,
            timeout_worker_healthcheck=60,
        )


@app.command()
def worker() -> None:
    """Run jobs from the same database as `costline serve`, with no HTTP port."""
    settings = _settings()
    _set_up_process(settings)
    _migrate_or_exit(settings)
    from costline.server.jobs.worker import running_jobs
    from costline.server.operations.workspace import Workspace

    stop = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    with closing(Workspace(settings)) as workspace, running_jobs(workspace):
        log.info("Waiting for jobs")
        # In steps, because Windows delivers no signal during a wait.
        while not stop.wait(1):
            pass


@app.command()
def backup(file: Annotated[Path, typer.Argument(help="A file that does not exist yet.")]) -> None:
    """Copy the SQLite database. The service may be running."""
    try:
        back_up(_settings().database_url, file.expanduser())
    except BackupFailed as error:
        _fail(str(error))
    typer.echo(f"Backed up to {file}")


@app.command()
def key(
    name: Annotated[str, typer.Argument(help="Its holder. Whatever the key writes is recorded under this name.")],
    role: Annotated[str, typer.Argument(help="approve, write or estimate.")],
) -> None:
    """Print a new entry for COSTLINE_API_KEYS. Nothing is stored."""
    if role not in get_args(Role):
        _fail(f"The role must be approve, write or estimate, and not {role!r}. The name comes first.")
    if not is_holder_name(name := name.strip()):
        _fail(f"A name must be {NAME_RULE}.")
    typer.echo(f"{name}={role}:{secrets.token_urlsafe(32)}")


@app.command()
def version() -> None:
    """Print the version."""
    typer.echo(__version__)


def served_app() -> object:
    """The app factory, which uvicorn calls in each of its processes."""
    settings = Settings()
    _set_up_process(settings)
    from costline.server.app import create_app

    return create_app(settings)


def _settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        _fail(
            "\n".join(
                f"COSTLINE_{str(fault['loc'][0]).upper()}: {fault['msg'].removeprefix('Value error, ')}"
                for fault in error.errors()
            )
        )


def _set_up_process(settings: Settings) -> None:
    # Fits run side by side, and BLAS threads would only fight over the cores. numpy reads these as it
    # loads, which is why this module imports the app and the worker late.
    for variable in ("OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(variable, "1")
    allocator.tune()
    configure_logging(settings.log_level)


def _migrate_or_exit(settings: Settings) -> None:
    # Alembic is slow to import, and uvicorn's worker processes do not need it.
    from costline.server.storage.migrate import NewerDatabase, migrate

    try:
        with closing(Database(settings.database_url)) as database:
            log.info("Database: %s", database.location)
            migrate(database)
    except NewerDatabase as error:
        _fail(str(error))
    except (Unavailable, DBAPIError, OSError) as error:
        cause = error.__cause__ or error
        _fail(f"The database cannot be opened: {cause}\nCheck COSTLINE_DATABASE_URL.")


def _fail(message: str) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(1)
