"""Names, their numbered versions, and aliases with the history of their moves."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import sqlalchemy as sa

from costline.clock import now
from costline.documents.common import Approval
from costline.errors import Refusal, quoted
from costline.server.resources import memory
from costline.server.schemas.events import Action
from costline.server.schemas.library import APPROVED, Filing, LibraryEntry, LibraryName, Move, Version
from costline.server.storage import events
from costline.server.storage.actor import current_actor
from costline.server.storage.database import Database
from costline.server.storage.lookup import find
from costline.server.storage.schema import SEARCH_TABLES, models
from costline.server.storage.schema import library_aliases as aliases
from costline.server.storage.schema import library_moves as moves
from costline.server.storage.schema import library_names as names
from costline.server.storage.schema import library_versions as versions
from costline.server.storage.search import Search

LATEST = "latest"

_VALID_NAME = re.compile(r"[\w-]{1,100}", re.ASCII)
# Memory for one version or move with the longest note: as a row, as an object and as JSON.
_ENTRY_BYTES = 10_000
# A name's row outlives its versions, so that their numbers are never used again.
_HAS_VERSIONS = sa.exists().where(versions.c.name == names.c.name).correlate(names)
_ALIASED = aliases.join(versions, (versions.c.name == aliases.c.name) & (versions.c.version == aliases.c.version))


class Library:
    def __init__(self, database: Database) -> None:
        self._database = database

    def file(self, name: str, model_id: str, note: str | None, *, once: bool = False) -> Version:
        """Add the model as the name's next version. With `once`, return its version if it has one under this name."""
        _require_valid_name(name, "A name")
        with self._database.write(exclusive=True) as connection:
            find(connection, models, model_id)
            holding = versions.select().where(versions.c.name == name, versions.c.model_id == model_id)
            if held := once and connection.execute(holding.order_by(versions.c.version.desc())).mappings().first():
                return Version(**held)
            return insert_version(connection, name, model_id, note)

    def point(self, name: str, alias: str, version: int, note: str | None, *, once: bool = False) -> Move:
        """Move an alias to a version. With `once`, record no move if it points there already."""
        _require_valid_name(alias, "An alias")
        if alias.isdigit() or alias.lower() == LATEST:
            raise Refusal(
                "invalid_request", f"'{name[:100]}@{alias}' already means a version. Use a word such as 'approved'."
            )
        with self._database.write(exclusive=True) as connection:
            _model_at(connection, name, version, _latest(connection, name))
            own = moves.select().where(moves.c.name == name, moves.c.alias == alias).order_by(moves.c.position.desc())
            if once and (last := connection.execute(own.limit(1)).mappings().first()) and last["version"] == version:
                return Move(**last)
            return _move(connection, name, alias, version, note)

    def remove_alias(self, name: str, alias: str) -> None:
        with self._database.write(exclusive=True) as connection:
            _require_name(connection, name)
            _version_of(connection, name, alias)
            _move(connection, name, alias, None, None)

    def remove(self, name: str) -> None:
        with self._database.write(exclusive=True) as connection:
            _require_name(connection, name)
            _delete_versions(connection, versions.c.name == name, None)
            connection.execute(moves.delete().where(moves.c.name == name))
            events.record(connection, "name.deleted", name=name)

    def model_id(self, reference: str) -> str:
        """The id that `name@alias`, `name@2` or `name@latest` means now. An id means itself."""
        return self.resolve(reference)[0]

    def resolve(self, reference: str) -> tuple[str, str | None]:
        """The model's id, and its version as `name@2` unless the reference is an id."""
        name, at, which = reference.partition("@")
        if not at:
            return reference, None
        with self._database.read() as connection:
            version = latest = _latest(connection, name)
            if which.isdigit() and _VALID_NAME.fullmatch(which):
                version = int(which)
            elif which != LATEST:
                version = _version_of(connection, name, which)
                # The alias may have moved to a version that was filed a moment ago.
                latest = max(latest, version)
            return _model_at(connection, name, version, latest), f"{name}@{version}"

    def last_filed_as(self, model_ids: Iterable[str]) -> dict[str, str]:
        """Each model's newest version, as `name@2`, by its id. Models that are not in the library are left out."""
        valid_ids = list(filter(_VALID_NAME.fullmatch, model_ids))
        query = versions.select().where(versions.c.model_id.in_(valid_ids)).order_by("created_at", "name", "version")
        with self._database.read() as connection:
            return {row.model_id: f"{row.name}@{row.version}" for row in connection.execute(query)}

    def number_of(self, name: str, model_id: str) -> int | None:
        """The newest of a name's versions that hold the model."""
        query = sa.select(sa.func.max(versions.c.version)).filter_by(name=name, model_id=model_id)
        with self._database.read() as connection:
            return connection.scalar(query)

    def filings(self, model_ids: Iterable[str]) -> dict[str, list[Filing]]:
        """By each model's id, with any that is approved first, and then the newest."""
        its_approval = (aliases.c.name == versions.c.name) & (aliases.c.alias == APPROVED)
        query = sa.select(versions.c.model_id, versions.c.name, versions.c.version, aliases.c.version)
        query = query.select_from(versions.outerjoin(aliases, its_approval))
        found: dict[str, list[Filing]] = {id: [] for id in model_ids}
        query = query.where(versions.c.model_id.in_(found)).order_by(
            versions.c.created_at.desc(), versions.c.version.desc()
        )
        with self._database.read() as connection:
            for model_id, *filing in connection.execute(query):
                found[model_id].append(Filing(*filing))
        return {id: sorted(its, key=lambda one: not one.is_approved) for id, its in found.items()}

    def approvals(self, model_id: str) -> tuple[Approval, ...]:
        """Each alias that points at the model now, with the move that put it there."""
        its_moves = (moves.c.name == aliases.c.name) & (moves.c.alias == aliases.c.alias)
        last_moves = sa.select(sa.func.max(moves.c.position)).select_from(_ALIASED.join(moves, its_moves))
        last_moves = last_moves.where(versions.c.model_id == model_id).group_by(moves.c.name, moves.c.alias)
        query = moves.select().where(moves.c.position.in_(last_moves.correlate(None))).order_by("position")
        with self._database.read() as connection:
            rows = connection.execute(query).all()
        return tuple(Approval(row.name, row.alias, row.version, row.by, row.created_at) for row in rows)

    def entry(self, name: str, *, with_notes: bool) -> LibraryEntry:
        def rows_of(table: sa.Table, order: str) -> Sequence[Any]:
            columns = [column for column in table.c if with_notes or column.name != "note"]
            query = sa.select(*columns).where(table.c.name == name).order_by(order)
            with self._database.read() as connection:
                count = connection.execute(sa.select(sa.func.count()).where(table.c.name == name)).scalar_one()
            memory.hold(count * _ENTRY_BYTES, "this name's history", "Raise the budget.")
            with self._database.read() as connection:
                return connection.execute(query).mappings().all()

        with self._database.read() as connection:
            latest, its_aliases = _latest(connection, name), _aliases(connection, [name])[name]
        # Versions come last, so that whatever an alias or a move points at is among them.
        history, filed = rows_of(moves, "position"), rows_of(versions, "version")
        if not filed:
            raise _no_such_name(name)
        # The name may have lost versions, or been deleted and filed again, since its aliases were read.
        numbers = {row["version"] for row in filed}
        return LibraryEntry(
            name=name,
            latest=max(latest, *numbers),
            aliases={alias: version for alias, version in its_aliases.items() if version in numbers},
            versions=[Version(**row) for row in filed],
            history=[Move(**row) for row in history],
        )

    def page(self, limit: int, before: int | None, search: Search) -> tuple[list[LibraryName], int | None]:
        """Newest first, and the `before` of the next page. A name has the target and dataset of any of its versions."""
        query = names.select().where(_HAS_VERSIONS).order_by(names.c.position.desc()).limit(limit + 1)
        if before is not None:
            query = query.where(names.c.position < before)
        if search.name:
            query = query.where(sa.func.lower(names.c.name).contains(search.as_stored()["name"], autoescape=True))
        searched = SEARCH_TABLES[models]
        if of_a_model := search.model_copy(update={"name": None}).conditions(searched):
            having = sa.select(versions.c.name).join_from(versions, models).join(searched).where(*of_a_model)
            query = query.where(names.c.name.in_(having))
        with self._database.read() as connection:
            rows = connection.execute(query).all()
            aliases_by_name = _aliases(connection, [row.name for row in rows])
        items = [
            LibraryName(name=row.name, latest=row.latest, aliases=aliases_by_name[row.name]) for row in rows[:limit]
        ]
        return items, rows[limit - 1].position if len(rows) > limit else None


def insert_version(
    connection: sa.Connection, name: str, model_id: str, note: str | None, **imported_as: str | int
) -> Version:
    number = 1 + (connection.scalar(sa.select(names.c.latest).where(names.c.name == name)) or 0)
    numbering = names.insert() if number == 1 else names.update().where(names.c.name == name)
    connection.execute(numbering.values(name=name, latest=number))
    by = current_actor().name
    filed = Version(name=name, version=number, model_id=model_id, note=note, created_at=now(), by=by)
    connection.execute(versions.insert(), filed.model_dump() | imported_as)
    events.record(connection, "version.filed", name=name, version=number, model_id=model_id)
    return filed


def versions_of(connection: sa.Connection, model_ids: sa.Select[str]) -> list[str]:
    """Each version that holds one of these models, as `name@2`."""
    query = versions.select().where(versions.c.model_id.in_(model_ids)).order_by("name", "version")
    return [f"{row.name}@{row.version}" for row in connection.execute(query)]


def aliases_of(connection: sa.Connection, model_ids: sa.Select[str]) -> list[str]:
    """Each alias that points at one of these models, as `name@alias`."""
    return [f"{row.name}@{row.alias}" for row in _aliases_to(connection, versions.c.model_id.in_(model_ids))]


def require_approver(changed_aliases: Sequence[str]) -> None:
    if changed_aliases and not current_actor().may_approve:
        raise Refusal(
            "forbidden",
            f"This would change what {quoted(changed_aliases)} gives, which only an `approve` key may do. "
            "Ask its holder.",
        )


def delete_versions_of(connection: sa.Connection, model_ids: sa.Select[str]) -> None:
    _delete_versions(connection, versions.c.model_id.in_(model_ids), "Its model was deleted")


def _delete_versions(connection: sa.Connection, chosen: sa.ColumnElement[bool], note: str | None) -> None:
    """Their aliases are deleted too, since falling back to another model would be a silent change."""
    for row in _aliases_to(connection, chosen):
        _move(connection, row.name, row.alias, None, note)
    query = sa.select(versions.c.name, versions.c.version, versions.c.model_id).where(chosen)
    deleted = connection.execute(query.order_by("name", "version")).mappings().all()
    connection.execute(versions.delete().where(chosen))
    events.record_each(connection, [("version.deleted", dict(row)) for row in deleted])


def _aliases_to(connection: sa.Connection, chosen_versions: sa.ColumnElement[bool]) -> Sequence[sa.Row[str, str]]:
    query = sa.select(aliases.c.name, aliases.c.alias).select_from(_ALIASED).where(chosen_versions)
    return connection.execute(query.order_by(aliases.c.name, aliases.c.alias)).all()


def _require_valid_name(name: str, what: str) -> None:
    if not _VALID_NAME.fullmatch(name):
        raise Refusal(
            "invalid_request", f"{what} is up to 100 of A to Z, a to z, 0 to 9, - and _, and {name[:101]!r} is not."
        )


def _latest(connection: sa.Connection, name: str) -> int:
    query = sa.select(names.c.latest).where(names.c.name == name, _HAS_VERSIONS)
    latest = connection.scalar(query) if _VALID_NAME.fullmatch(name) else None
    if latest is None:
        raise _no_such_name(name)
    return latest


def _require_name(connection: sa.Connection, name: str) -> None:
    _latest(connection, name)


def _no_such_name(name: str) -> Refusal:
    return Refusal("not_found", f"The library has no name {name[:100]!r}. GET /v1/library lists those that it has.")


def _aliases(connection: sa.Connection, of_names: Sequence[str]) -> dict[str, dict[str, int]]:
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for row in connection.execute(aliases.select().where(aliases.c.name.in_(of_names)).order_by("alias")):
        found[row.name][row.alias] = row.version
    return found


def _version_of(connection: sa.Connection, name: str, alias: str) -> int:
    known = _aliases(connection, [name])[name]
    if alias not in known:
        others = quoted([f"{name}@{word}" for word in [*known, LATEST]])
        raise Refusal("not_found", f"'{name}' has no alias {alias[:100]!r}. There is {others}.")
    return known[alias]


def _model_at(connection: sa.Connection, name: str, version: int, latest: int) -> str:
    query = sa.select(versions.c.model_id).where(versions.c.name == name, versions.c.version == version)
    model_id = connection.scalar(query) if version <= latest else None
    if model_id is None:
        why = "It was deleted" if 1 <= version <= latest else f"The latest is {latest}"
        raise Refusal("not_found", f"'{name}' has no version {version}. {why}. GET /v1/library/{name} lists the rest.")
    return model_id


def _move(connection: sa.Connection, name: str, alias: str, version: int | None, note: str | None) -> Move:
    """Every change to an alias is made here, in an exclusive transaction that a refusal undoes whole."""
    require_approver([f"{name}@{alias}"])
    previous = _aliases(connection, [name])[name].get(alias)
    subject: dict[str, Any] = {"name": name, "alias": alias, "version": version, "previous_version": previous}
    move = Move(**subject, note=note, created_at=now(), by=current_actor().name)
    connection.execute(aliases.delete().where(aliases.c.name == name, aliases.c.alias == alias))
    if version is not None:
        connection.execute(aliases.insert(), {"name": name, "alias": alias, "version": version})
    connection.execute(moves.insert(), move.model_dump())
    its_model = sa.select(versions.c.model_id).where(
        versions.c.name == name, versions.c.version == (version or previous)
    )
    action: Action = "alias.removed" if version is None else "alias.set"
    events.record(connection, action, **subject, model_id=connection.scalar(its_model))
    return move
