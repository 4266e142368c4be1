"""Turns a parsing library's exception into a refusal that says the file is damaged."""

from collections.abc import Iterator
from contextlib import contextmanager

from costline.data.tables.values.cells import without_invisibles
from costline.errors import Refusal
from costline.progress import Stopped


@contextmanager
def refusing_damage() -> Iterator[None]:
    """Only for calls into the libraries. They raise many things, and a Rust panic is not even an Exception."""
    try:
        yield
    except (Refusal, Stopped):
        raise
    except BaseException as error:
        if not isinstance(error, Exception) and type(error).__name__ != "PanicException":
            raise
        cause = without_invisibles(str(error)).strip().partition("\n")[0][:200] or type(error).__name__
        raise Refusal(
            "unreadable_file", f"The file seems damaged ({cause}). Save it again as CSV, xlsx or Parquet."
        ) from error
