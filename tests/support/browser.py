"""Headless Chromium."""

import os
import shutil
import subprocess

from tests.support.tools import require

FLAGS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
    # Chromium's sandbox does not start as root.
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]


def chromium():
    return require(shutil.which("chromium") or shutil.which("google-chrome"), "Chromium")


def rendered(url, profile, *flags):
    """The page's HTML once its scripts have run. The virtual clock stands still while they fetch."""
    command = [
        chromium(),
        *FLAGS,
        *flags,
        f"--user-data-dir={profile}",
        "--virtual-time-budget=5000",
        "--dump-dom",
        url,
    ]
    return subprocess.run(command, check=True, capture_output=True, timeout=300).stdout.decode()
