"""Identifies the caller by key, sign-in or token, and checks their role against the route's permission."""

import re
from collections.abc import Mapping
from functools import lru_cache
from hmac import compare_digest, digest
from ipaddress import ip_address
from urllib.parse import parse_qsl

from starlette.types import Scope

from costline.errors import Refusal
from costline.server.api.middleware.sessions import is_session_of, require_own_page
from costline.server.api.permissions import Permissions, is_page
from costline.server.settings import HOW_TO_SET_A_KEY, Role

TOKEN_IN_QUERY = "access_token"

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
    def __init__(self, api_keys: Mapping[str, Role]) -> None:
        self._keys = [(key.encode(), role) for key, role in api_keys.items()]

    def check(self, scope: Scope, headers: Mapping[bytes, bytes], permissions: Permissions) -> Role | None:
        """The caller's role. Refuses a request that the role does not permit."""
        needed, path_parameters = permissions.find(scope["method"], scope["path"])
        if not self._keys:
            _require_direct(headers, scope["http_version"])
            _require_local(headers)
            return "write"
        role = self.role_of(bearer_key(headers))
        if role is None and (needed.signed_in or is_page(scope["path"])):
            if scope["method"] not in ("GET", "HEAD"):
                require_own_page(headers)
            role = next((role for key, role in self._keys if is_session_of(key, headers)), None)
        if role is None and needed.token:
            self._require_token(path_parameters["model_id"], scope["query_string"])
            role = "estimate"
        if role == "write" or needed.role in (role, "anyone"):
            return role
        if role is None:
            raise Refusal(
                "unauthorized",
                "The API key is missing or not known. Send it as the header `Authorization: Bearer KEY`.",
            )
        raise Refusal(
            "forbidden",
            "An `estimate` key may read models and the library, and get predictions and previews of estimates. "
            "This request needs a `write` key.",
        )

    def _require_token(self, model: str, query: bytes) -> None:
        offered = dict(parse_qsl(query.decode("latin-1"))).get(TOKEN_IN_QUERY, "").encode()
        if not any(compare_digest(offered, spreadsheet_token(key, model).encode()) for key, _ in self._keys):
            raise Refusal(
                "unauthorized",
                "The API key is missing or not known. Send it as the header `Authorization: Bearer KEY`. From a "
                f"spreadsheet, add `&{TOKEN_IN_QUERY}=` with the token from /v1/spreadsheet-token for this model.",
            )

    def role_of(self, offered: bytes) -> Role | None:
        # Every key is compared, so that the time taken says nothing of which one matched.
        roles = [role for key, role in self._keys if compare_digest(offered, key)]
        return roles[0] if roles else None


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
