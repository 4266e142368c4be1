"""The US price indices that ship with Costline. They are public, so any key may use them, stored or not."""

from importlib.resources import files

from costline.data.tables.read import read_file
from costline.data.tables.table import Table
from costline.limits import Limits
from costline.server.operations.workspace import id_made_from
from costline.specs.reading import ReadOptions

FILE = "us_price_indices"
ID = id_made_from(f"example {FILE}")


def table(limits: Limits) -> Table:
    content = (files("costline.examples") / f"{FILE}.csv").read_bytes()
    return read_file(content, ReadOptions(), limits).labelled_by(None)
