"""Headless LibreOffice."""

import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

from tests.support.tools import require


def convert(paths, format, folder):
    """Save each file in `folder`, in that format."""
    office = require(shutil.which("soffice"), "LibreOffice")
    profile = f"-env:UserInstallation={Path(_profile().name).as_uri()}"
    command = [office, profile, "--headless", "--convert-to", format, "--outdir", folder, *paths]
    subprocess.run(command, check=True, capture_output=True, timeout=900)


@cache
def _profile():
    """One for each process of tests, since LibreOffice starts twice on a new profile."""
    return tempfile.TemporaryDirectory(prefix="costline-office-")
