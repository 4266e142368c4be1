"""One JSON object a line on standard error, with no keys and no data."""

import logging
import sys
import traceback
from contextlib import suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

import orjson

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


def configure_logging(level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    # Only these two: at `debug`, other libraries log the data that passes through them.
    logging.getLogger("costline").setLevel(level.upper())
    logging.getLogger("uvicorn").setLevel(max(logging.INFO, logging.getLogger("costline").level))
    # DBOS adds a plain-text handler of its own unless it finds one.
    logging.getLogger("dbos").handlers = [handler]
    logging.getLogger("dbos").propagate = False


class RequestLog:
    """A line for each request. `logging` would cost a fifth of a prediction, so this writes them itself."""

    def __init__(self) -> None:
        self._enabled = logging.getLogger(__name__).isEnabledFor(logging.INFO)

    def add(self, fields: dict[str, Any]) -> None:
        if self._enabled:
            # A full disk must not stop the service.
            with suppress(OSError):
                sys.stderr.write(_line("info", "request", fields).decode() + "\n")


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields: dict[str, Any] = {"logger": record.name}
        if record.exc_info and record.exc_info[0]:
            # An exception's own message may quote a cell, so only its type and frames are kept.
            fields["exception"] = record.exc_info[0].__qualname__
            fields["traceback"] = traceback.format_tb(record.exc_info[2])
        message = record.getMessage().encode(errors="replace").decode()
        return _line(record.levelname.lower(), message, fields).decode()


def _line(level: str, message: str, fields: dict[str, Any]) -> bytes:
    return orjson.dumps(
        {
            "time": datetime.now(UTC),
            "level": level,
            "message": message,
            "request_id": request_id.get(),
            **fields,
        },
        option=orjson.OPT_UTC_Z,
    )
