"""Who asks for an operation."""

from dataclasses import dataclass

from costline.server.settings import Role


@dataclass(frozen=True)
class Caller:
    # None for someone who has no key, or has not signed in.
    role: Role | None

    @property
    def may_see_data(self) -> bool:
        """Rows, projects' names and notes are data, which an `estimate` key never sees."""
        return self.role == "write"
