"""Short ways to read a table and look at the result."""

import pytest

from costline.data.tables import read_file
from costline.errors import Refusal
from costline.limits import Limits
from costline.specs.reading import ReadOptions


def read(content, wanted=None, limits=None, **options):
    content = content.encode() if isinstance(content, str) else content
    return read_file(content, ReadOptions(**options), limits or Limits(), wanted)


def columns(upload):
    rows = upload.table.rows(0, upload.table.row_count)
    return {name: [row[name] for row in rows] for name in upload.table.names}


def cells(content, wanted=None, **options):
    return columns(read(content, wanted, **options))


def refusal(content, wanted=None, **options):
    with pytest.raises(Refusal) as caught:
        read(content, wanted, **options)
    return caught.value


def warned(upload):
    return {warning.code: warning.message for warning in upload.warnings}


def skipped(upload):
    return {one.row: one.reason for one in upload.reading.skipped}
