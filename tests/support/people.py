"""An office: an analyst, a second analyst, a board that approves, and a tool."""

from tests.support.calls import every
from tests.support.service import bearer

ROLES = {"ana": "write", "Émile Roy": "write", "board": "approve", "tool": "estimate"}
KEY_OF = {name: f"the-key-of-person-{number}" for number, name in enumerate(ROLES)}
NAMED_KEYS = ",".join(f"{name}={role}:{KEY_OF[name]}" for name, role in ROLES.items())
ANA, EMILE, BOARD, TOOL = map(bearer, KEY_OF.values())


def acts(client, since=0):
    """Who did what to which, oldest first."""
    return [(one["by"], one["action"], one["subject"]) for one in every(client, "/v1/events")[::-1][since:]]
