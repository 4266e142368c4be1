"""Identifies the caller by key, sign-in or token, and checks their role against the route's permission."""

import re
from collections.abc import Mapping
from functools import lru_cache
from hmac import compare_digest, digest
from ipaddress import ip_address
from typing import Literal
from urllib.parse import parse_qsl

from starlette.types import Scope

from costline.errors import Refusal
from costline.server.api.middleware.sessions import is_session_of, offered_sessions, require_own_page
from costline.server.api.permissions import Permission, is_page
from costline.server.operations.caller import NOBODY, Caller
from costline.server.settings import HOW_TO_SET_A_KEY, KeyHolder, Role

TOKEN_IN_QUERY = "access_token"

_SOLE_USER = Caller("approve")
_ADDED_BY_PROXIES = frozenset(
    {
        b"forwarded",
        b"via",
        b"x-forwarded-for",
        b"x-forwarded-host",
        b"x-forwarded-port",
        b"x-forwarded-prefix",
        b"x-forwarded-proto",
        b"x-forwarded-server",
        b"x-real-ip",
    }
)
_HOST_AND_PORT = re.compile(rb"(?:\[([0-9a-fA-F:.]+)\]|([\w.-]+))(?::\d+)?")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def bearer_key(headers: Mapping[bytes, bytes]) -> bytes:
    scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
    return key.strip() if scheme.lower() == b"bearer" else b""


def spreadsheet_token(key: bytes, model: str) -> str:
    """Stands for a key in an address, which workbooks keep and proxies log. It gets only one model's numbers."""
    return digest(key, b"one number from " + model.encode(errors="replace"), "sha256")[:16].hex()


class Access:
    def __init__(self, api_keys: Mapping[str, KeyHolder]) -> None:
        has_approver = any(holder.role == "approve" for holder in api_keys.values())
        self._keys = [
            (key.encode(), Caller("approve" if role == "write" and not has_approver else role, name))
            for key, (role, name) in api_keys.items()
        ]

    def identify(
        self, scope: Scope, headers: Mapping[bytes, bytes], needed: Permission, path_parameters: Mapping[str, str]
    ) -> Caller:
        if not self._keys:
            _require_direct(headers, scope["http_version"])
            _require_local(headers)
            return _SOLE_USER
        caller = self.holder_of(bearer_key(headers))
        if caller is None and (needed.signed_in or is_page(scope["path"])):
            if scope["method"] not in ("GET", "HEAD"):
                require_own_page(headers)
            sessions = offered_sessions(headers)
            caller = next((holder for one in sessions for key, holder in self._keys if is_session_of(key, one)), None)
        if caller is None and needed.token:
            caller = Caller("estimate", self._holder_of_token(path_parameters["model_id"], scope["query_string"]).name)
        return caller or NOBODY

    def _holder_of_token(self, model: str, query: bytes) -> Caller:
        offered = dict(parse_qsl(query.decode("latin-1"))).get(TOKEN_IN_QUERY, "").encode()
        for key, holder in self._keys:
            if compare_digest(offered, spreadsheet_token(key, model).encode()):
                return holder
        raise Refusal(
            "unauthorized",
            "The API key is missing or not known. Send it as the header `Authorization: Bearer KEY`. From a "
            f"spreadsheet, add `&{TOKEN_IN_QUERY}=` with the token from /v1/spreadsheet-token for this model.",
        )

    def holder_of(self, offered: bytes) -> Caller | None:
        # Every key is compared, so that the time taken says nothing of which one matched.
        holders = [holder for key, holder in self._keys if compare_digest(offered, key)]
        return holders[0] if holders else None


def require_role(caller: Caller, role: Role | Literal["anyone"]) -> None:
    if role == "anyone" or caller.has(role):
        return
    if caller.role is None:
        raise Refusal(
            "unauthorized",
            "The API key is missing or not known. Send it as the header `Authorization: Bearer KEY`.",
        )
    if caller.role == "write":
        raise Refusal(
            "forbidden",
            "Only an `approve` key may set, move or remove an alias. Ask its holder.",
        )
    needed = "a key that may approve" if role == "approve" else "a `write` key"
    raise Refusal(
        "forbidden",
        "An `estimate` key may read models and the library, and get predictions and previews of estimates. "
        f"This request needs {needed}.",
    )


def _require_direct(headers: Mapping[bytes, bytes], http_version: str) -> None:
    """A proxy on this machine makes every caller look local. A bare nginx adds no header, but speaks HTTP/1.0."""
    if http_version == "1.0" or not _ADDED_BY_PROXIES.isdisjoint(headers):
        raise Refusal(
            "forbidden",
            "With no API key set, Costline refuses a request that shows signs of a proxy: "
            f"a forwarding header, or HTTP/1.0. {HOW_TO_SET_A_KEY}",
        )


def _require_local(headers: Mapping[bytes, bytes]) -> None:
    """A web page can reach loopback: directly, which sets Origin, or by a name that it points there."""
    host = headers.get(b"host", b"")
    if not _names_loopback(host):
        raise Refusal(
            "forbidden",
            f"With no API key set, the Host header must name localhost or loopback. {HOW_TO_SET_A_KEY}",
        )
    if headers.get(b"origin") not in (None, b"http://" + host):
        raise Refusal(
            "forbidden",
            f"With no API key set, a web page of another Origin may not call Costline. {HOW_TO_SET_A_KEY}",
        )


@lru_cache(maxsize=16)
def _names_loopback(host: bytes) -> bool:
    match = _HOST_AND_PORT.fullmatch(host)
    return match is not None and is_loopback((match[1] or match[2]).decode())
