"""Where a draft's formulas and parents name its elements and inputs, and how they follow a change of name."""

from collections.abc import Callable, Mapping
from functools import cache, partial

from costline.columns import Names
from costline.data.formulas.renaming import renamed
from costline.errors import Refusal
from costline.limits import Limits
from costline.progress import stoppable
from costline.server.operations import drafts
from costline.server.web.editing.draft import Draft
from costline.server.web.editing.models import DraftModels
from costline.specs.estimates import Element, Value

# An element's place, or a shared input's name.
Part = int | str
Rename = Callable[[str], str]


class References:
    """Resolves the names in a draft, as it was before a change."""

    def __init__(self, draft: Draft, models: DraftModels, limits: Limits) -> None:
        self._draft, self._models, self._limits = draft, models, limits
        self._inputs = Names(draft.inputs)
        self._is_literal = drafts.literal_test(draft.inputs, draft.outline, limits)

    def meaning(self, word: str) -> Part | None:
        found: list[Part] = [*self._inputs.matches(word), *self._draft.outline.matches(word)]
        return found[0] if len(found) == 1 else None

    def renaming(self, after: Draft, moved: Mapping[Part, Part | None]) -> Rename:
        """Maps each name to the one that the same part has in `after`. `moved` has any new places and names."""
        later = References(after, self._models, self._limits)

        @cache
        def rename(word: str) -> str:
            part = None if (before := self.meaning(word)) is None else moved.get(before, before)
            if part is None or later.meaning(word) == part:
                return word
            if isinstance(part, str):
                return part
            code = after.elements[part].code
            return code if code and self._draft.outline.coded(word) else after.labels[part]

        return rename

    def followed(self, after: Draft, rename: Rename) -> Draft:
        words = [*self._draft.inputs, *self._draft.labels]
        words += [word for one in self._draft.elements for word in (one.name, one.code) if word]
        if all(rename(word) == word for word in words):
            return after
        rewritten, added = cache(partial(self._rewritten, rename=rename)), 0

        def rewrite(formula: str) -> str:
            nonlocal added
            added += len(text := rewritten(formula)) - len(formula)
            self._limits.check("max_total_formula_length", added, "more characters in formulas", "Use a shorter name.")
            return text

        elements = [
            self._with_formulas(one, rewrite).model_copy(update={"parent": one.parent and rename(one.parent)})
            for one in stoppable(after.elements)
        ]
        inputs = {name: rewrite(value) if isinstance(value, str) else value for name, value in after.inputs.items()}
        return after.with_elements(elements).with_inputs(inputs)

    def readers_of(self, part: Part) -> list[str]:
        """The other elements and inputs that have a formula which names it."""

        def blank_it(word: str) -> str:
            return "" if self.meaning(word) == part else word

        draft, rewrite = self._draft, cache(partial(self._rewritten, rename=blank_it))
        elements = [at for at, one in enumerate(stoppable(draft.elements)) if self._with_formulas(one, rewrite) != one]
        inputs = [name for name, value in draft.inputs.items() if isinstance(value, str) and rewrite(value) != value]
        return [draft.labels[at] for at in elements if at != part] + [name for name in inputs if name != part]

    def _rewritten(self, formula: str, rename: Rename) -> str:
        try:
            return renamed(formula, rename, self._limits)
        except Refusal as refusal:
            # What cannot be parsed names nothing, and the estimate will say what is wrong with it.
            if refusal.code != "invalid_formula":
                raise
            return formula

    def _with_formulas(self, element: Element, rewrite: Callable[[str], str]) -> Element:
        model = self._models.fit(element.model)
        known = {one.name: one for one in model.model.terms.inputs} if model else {}
        names = Names(known)

        def value(stated: Value | None, input_name: str = "") -> Value | None:
            if not isinstance(stated, str) or any(
                self._is_literal(stated, known[one]) for one in names.matches(input_name)
            ):
                return stated
            return rewrite(stated)

        def item(cells: Mapping[str, Value]) -> dict[str, Value | None]:
            return {name: value(stated, name) for name, stated in cells.items()}

        spend = element.spend and element.spend.model_copy(update={"start": value(element.spend.start)})
        amounts = {field: value(getattr(element, field)) for field in ("cost", "times", "convert")}
        rows = [item(row) for row in element.rows or ()] or None
        return element.model_copy(update={**amounts, "inputs": item(element.inputs), "rows": rows, "spend": spend})
