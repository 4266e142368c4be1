"""Each route states who may call it. One that does not is closed to everyone."""

from collections import defaultdict
from collections.abc import Callable
from re import Pattern
from typing import Literal, NamedTuple, TypeVar

from fastapi.routing import RouteContext

from costline.errors import Refusal
from costline.server.settings import Role

Endpoint = TypeVar("Endpoint", bound=Callable[..., object])


class Permission(NamedTuple):
    # The least role that may call it. Whatever shows a dataset's rows needs "write".
    role: Role | Literal["anyone"]
    # Whether a browser's sign-in will do in place of a key, as it does for every page.
    signed_in: bool = False
    # Whether a token in the query will do, since a spreadsheet's WEBSERVICE can send no header.
    token: bool = False


def allow(
    role: Role | Literal["anyone"], *, signed_in: bool = False, token: bool = False
) -> Callable[[Endpoint], Endpoint]:
    def mark(endpoint: Endpoint) -> Endpoint:
        endpoint.permission = Permission(role, signed_in, token)  # type: ignore[attr-defined]
        return endpoint

    return mark


def permission_of(route: RouteContext) -> Permission | None:
    # A mounted folder has an application in place of an endpoint.
    return getattr(route.endpoint or route.app, "permission", None)


def is_page(path: str) -> bool:
    return path == "/" or path.startswith("/app/")


class Permissions:
    """Finds a request's permission ahead of routing, so that nothing is read or loaded for a caller who is refused."""

    def __init__(self, routes: list[RouteContext]) -> None:
        self._by_method: dict[str, list[tuple[Pattern[str], Permission | None]]] = defaultdict(list)
        for route in routes:
            permission, methods = permission_of(route), set(route.methods or ["GET"])
            if "GET" in methods:
                methods.add("HEAD")
            if permission and permission.token:
                # LibreOffice tries OPTIONS first. It goes on after a 405, and gives up after a 401.
                methods.add("OPTIONS")
            for method in methods:
                self._by_method[method].append((route.path_regex, permission))

    def find(self, method: str, path: str) -> tuple[Permission, dict[str, str]]:
        """The permission of the first route that matches, as the router chooses, and the path's parameters."""
        for pattern, permission in self._by_method.get(method, ()):
            if match := pattern.match(path):
                if permission is None:
                    raise Refusal("forbidden", "This route does not state who may call it, so it is closed.")
                return permission, match.groupdict()
        # Only a `write` key is told that a path or a method does not exist.
        return Permission("write"), {}
