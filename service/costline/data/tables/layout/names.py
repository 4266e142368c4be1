"""A distinct name for each column, and which of them a model wants."""

from collections import Counter
from collections.abc import Iterable, Sequence

from costline.columns import Names
from costline.data.tables.values.cells import without_invisibles
from costline.documents.common import Notice
from costline.errors import Refusal, quoted


def distinct_names(
    written: Sequence[str], groups: Sequence[str], columns: Iterable[int]
) -> tuple[dict[int, str], list[Notice]]:
    """A repeated name takes its group's name in front or, failing that, a number behind."""
    cleaned = list(map(without_invisibles, written))
    given = {at: cleaned[at] if cleaned[at].strip() else f"column_{at + 1}" for at in columns}
    uses = Counter(given.values())
    taken = {name for name, count in uses.items() if count == 1}
    names: dict[int, str] = {}
    copies: Counter[str] = Counter()
    renamed = []
    for at, name in given.items():
        names[at] = name
        if uses[name] > 1:
            stem = f"{groups[at]} {name}" if groups[at] not in ("", name) else name
            names[at] = stem
            while names[at] in taken:
                copies[stem] += 1
                names[at] = f"{stem}_{copies[stem] + 1}"
            taken.add(names[at])
            renamed.append(names[at])
    if not renamed:
        return names, []
    repeated = [name for name, count in uses.items() if count > 1]
    message = f"Several columns are named {quoted(repeated, 6)}. They are now {quoted(renamed, 6)}."
    column = renamed[0] if len(repeated) == 1 else None
    return names, [Notice(code="duplicate_column", message=message, column=column, columns=tuple(renamed))]


def wanted_names(names: dict[int, str], written: Sequence[str], wanted: Iterable[str]) -> dict[int, str]:
    """The columns that the wanted names mean, under those names."""
    wanted = dict.fromkeys(wanted)
    position = {name: at for at, name in names.items()}
    finder, uses = Names(position), Counter(written)
    found = {}
    for name in wanted:
        matches = [match for match in finder.matches(name) if match == name or match not in wanted]
        # A file laid out like the model's own data repeats the same names.
        repeated = matches and uses[matches[0]] > 1 and f"{name}_2" not in wanted
        if len(matches) > 1 or repeated:
            raise Refusal("unknown_column", f"Several columns could be '{name}'. Keep one, or rename the rest.")
        if matches:
            found[position[matches[0]]] = name
    return dict(sorted(found.items()))
