"""The time, as it is stored."""

from datetime import UTC, datetime, timedelta


def now(less: timedelta = timedelta()) -> str:
    return (datetime.now(UTC) - less).strftime("%Y-%m-%dT%H:%M:%SZ")
