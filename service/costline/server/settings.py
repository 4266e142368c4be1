"""The COSTLINE_* environment variables."""

import re
import unicodedata
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args

from platformdirs import user_data_path
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict
from sqlalchemy import URL, make_url
from sqlalchemy.exc import ArgumentError

from costline.limits import Limits

Role = Literal["approve", "write", "estimate"]

SHORTEST_KEY = 16
HOW_TO_SET_A_KEY = (
    "Set COSTLINE_API_KEYS=write:KEY, or with names, ana=write:KEY,board=approve:KEY. "
    "To make an entry, run: costline key NAME ROLE"
)
NAME_RULE = "up to 64 letters, digits, spaces and . _ - @ ', starting with a letter or a digit"
_DRIVERS = {"sqlite": "sqlite", "postgres": "postgresql+psycopg", "postgresql": "postgresql+psycopg"}
_ROOT_PATH = re.compile(r"(/[\w~-][\w.~-]*)*", re.ASCII)
_ORIGIN = re.compile(r"https?://([a-z0-9._-]+|\[[0-9a-f:]+\])(:\d+)?")


class KeyHolder(NamedTuple):
    role: Role
    name: str | None


def is_holder_name(text: str) -> bool:
    # Many scripts write their vowels and accents as marks, which are not alphanumeric.
    allowed = (one.isalnum() or one in " ._-@'’" or unicodedata.category(one).startswith("M") for one in text)
    return len(text) <= 64 and text[:1].isalnum() and all(allowed)


def _default_database() -> str:
    path = user_data_path("costline", appauthor=False) / "costline.db"
    return URL.create("sqlite", database=str(path)).render_as_string()


def _sqlite_file(name: str) -> str:
    try:
        return str(Path(name).expanduser()) if name.startswith("~") else name
    except RuntimeError:
        raise ValueError("the home folder that ~ stands for is not known: give the whole path") from None


class Settings(BaseSettings, Limits):
    model_config = SettingsConfigDict(env_prefix="COSTLINE_", env_ignore_empty=True, hide_input_in_errors=True)

    database_url: str = Field(default_factory=_default_database, repr=False)
    api_keys: Annotated[dict[str, KeyHolder], NoDecode] = Field(default_factory=dict, repr=False)
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    root_path: str = ""
    cors_origins: Annotated[tuple[str, ...], NoDecode] = ()

    memory_budget_bytes: PositiveInt = 768 * 2**20
    max_memory_wait_seconds: PositiveFloat = 30
    max_stall_seconds: PositiveFloat = 15
    min_bytes_per_second: PositiveInt = 16 * 2**10
    max_json_depth: PositiveInt = 32
    max_concurrent_fits: PositiveInt = 4
    max_fit_seconds: PositiveFloat = 300
    max_file_seconds: PositiveFloat = 300
    max_fit_request_bytes: PositiveInt = 16 * 2**20
    max_page_characters: PositiveInt = 100_000_000
    max_concurrent_files: PositiveInt = 8
    table_cache_bytes: NonNegativeInt = 512 * 2**20
    model_cache_bytes: NonNegativeInt = 128 * 2**20

    run_jobs: bool = True
    max_concurrent_jobs: PositiveInt = 2
    max_queued_jobs: PositiveInt = 1_000
    worker_timeout_seconds: Annotated[float, Field(ge=1, le=3600)] = 15
    keep_jobs_days: Annotated[PositiveFloat, Field(le=3650)] = 7

    def name_of(self, limit: str) -> str:
        return f"COSTLINE_{limit.upper()}"

    @field_validator("database_url")
    @classmethod
    def _supported_database(cls, text: str) -> str:
        forms = "give sqlite:///path/to/costline.db or postgresql://user:password@host/database"
        # The parser ends a password at its first @, and the rest would be logged as the name of a host.
        if not text.startswith("sqlite") and (text.count("@") > 1 or "@" in text.partition("password=")[2]):
            raise ValueError("write each @ as %40, but for the one before the host. Or put the password in PGPASSWORD")
        try:
            url = make_url(text)
        except (ArgumentError, ValueError):
            raise ValueError(forms) from None
        driver = _DRIVERS.get(url.get_backend_name())
        if driver is None or not url.database or url.database == ":memory:" or (driver == "sqlite" and url.host):
            raise ValueError(forms)
        database = _sqlite_file(url.database) if driver == "sqlite" else url.database
        return url.set(drivername=driver, database=database).render_as_string(hide_password=False)

    @field_validator("root_path")
    @classmethod
    def _plain_path(cls, text: str) -> str:
        path = text.removesuffix("/")
        if not _ROOT_PATH.fullmatch(path):
            raise ValueError("give a path such as /costline, made of letters, digits and -._~")
        return path

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _origins_as_browsers_send_them(cls, text: Any) -> Any:
        if not isinstance(text, str):
            return text
        origins = [entry.strip().lower().removesuffix("/") for entry in text.split(",")]
        if not all(map(_ORIGIN.fullmatch, origins)):
            raise ValueError("give origins such as https://tools.example.com, with no path or *, separated by commas")
        return [origin.removesuffix(":443" if origin.startswith("https:") else ":80") for origin in origins]

    @field_validator("api_keys", mode="before")
    @classmethod
    def _holders_by_key(cls, text: Any) -> Any:
        if not isinstance(text, str):
            return text
        holders: dict[str, tuple[str, str | None]] = {}
        # An entry is named by its position, since any part of it may be a secret.
        for position, entry in enumerate(text.split(","), 1):
            # The colon comes first, since a key may hold an equals sign.
            holder, _, key = (part.strip() for part in entry.partition(":"))
            name, is_named, role = (part.strip() for part in holder.rpartition("="))
            if role not in get_args(Role):
                raise ValueError(
                    f"entry {position} is not ROLE:KEY or NAME=ROLE:KEY, with the role approve, write or estimate. "
                    f"{HOW_TO_SET_A_KEY}"
                )
            if is_named and not is_holder_name(name):
                raise ValueError(f"the name in entry {position} must be {NAME_RULE}")
            if len(key) < SHORTEST_KEY:
                raise ValueError(
                    f"key {position} is too short: use {SHORTEST_KEY} characters or more. {HOW_TO_SET_A_KEY}"
                )
            if not re.fullmatch(r"[!-~]+", key):
                raise ValueError(f"key {position} must be ASCII with no spaces. {HOW_TO_SET_A_KEY}")
            first_role, first_name = holders.setdefault(key, (role, name or None))
            if (first_role, first_name) != (role, name or None):
                twice = "roles" if first_role != role else "names"
                raise ValueError(f"key {position} is given both {twice}: use a different key for each")
        return holders
