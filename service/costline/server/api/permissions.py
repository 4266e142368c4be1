"""Each route states who may call it. One that does not is closed to everyone."""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeVar

from costline.server.settings import Role

Endpoint = TypeVar("Endpoint", bound=Callable[..., object])


class Permission(NamedTuple):
    # The least role that may call it.
    role: Role | Literal["anyone"]
    # Whether a browser's sign-in will do in place of a key, as it does for every page.
    signed_in: bool = False
    # Whether a spreadsheet's token will do.
    token: bool = False


def allow(
    role: Role | Literal["anyone"], *, signed_in: bool = False, token: bool = False
) -> Callable[[Endpoint], Endpoint]:
    def mark(endpoint: Endpoint) -> Endpoint:
        endpoint.permission = Permission(role, signed_in, token)  # type: ignore[attr-defined]
        return endpoint

    return mark


def permission_of(endpoint: object) -> Permission | None:
    return getattr(endpoint, "permission", None)
