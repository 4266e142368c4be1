"""The largest inputs that are accepted."""

from pydantic import BaseModel, ConfigDict, PositiveInt

from costline.errors import Refusal


class Limits(BaseModel):
    """Input past a limit is refused with the code ``too_large``.

    Examples
    --------
    >>> import costline
    >>> costline.Limits(max_terms=5_000).max_terms
    5000
    """

    model_config = ConfigDict(extra="forbid")

    max_body_bytes: PositiveInt = 512 * 2**20
    max_rows: PositiveInt = 2_000_000
    max_columns: PositiveInt = 5_000
    max_cells: PositiveInt = 100_000_000
    max_unpacked_bytes: PositiveInt = 2**30
    max_steps: PositiveInt = 200
    max_formula_length: PositiveInt = 100_000
    max_total_formula_length: PositiveInt = 1_000_000
    max_formula_depth: PositiveInt = 50
    max_terms: PositiveInt = 2_000
    max_polynomial_degree: PositiveInt = 12
    max_folds: PositiveInt = 1_000
    max_candidates: PositiveInt = 50
    max_subset_nodes: PositiveInt = 400_000
    max_prediction_rows: PositiveInt = 1_000_000
    max_answer_cells: PositiveInt = 25_000_000
    max_elements: PositiveInt = 5_000
    max_breakdown_characters: PositiveInt = 20_000_000
    max_uncertainties: PositiveInt = 6_000
    max_trials: PositiveInt = 1_000_000
    max_draws: PositiveInt = 25_000_000

    def check(self, limit: str, count: int, what: str, way_out: str) -> None:
        """Refuse a `count` of `what` that is past the named limit."""
        allowed = getattr(self, limit)
        if count > allowed:
            past = f"{count:,} {what} is past the limit of {allowed:,} ({self.name_of(limit)}). "
            raise Refusal("too_large", past + way_out, limit=limit)

    def name_of(self, limit: str) -> str:
        """What a user sets to change the limit."""
        return f"Limits.{limit}"


DEFAULT_LIMITS = Limits()
