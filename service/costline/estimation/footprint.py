"""The memory that a fit needs, claimed before it is taken."""

from costline import memory
from costline.estimation.arrays import BATCH
from costline.estimation.terms.design import Terms

# Copies of the design, as measured: with the blocks that QR takes, and once its rows are sorted into cells.
DESIGN_ALONE, ROWS_IN_CELLS = 1.5, 3.5
# Columns of residuals, weights and estimates, in two threads; temporaries of a batch of folds; square matrices on
# their way to JSON.
_COLUMNS, _BATCHES, _SQUARES = 32, 3, 12
# All the rows and ten folds, each of them tuned on ten inner folds along a path of a hundred points.
_FITS, _SETS_A_FIT, _POINTS = 11, 11, 100


def claim(rows: int, terms: Terms, copies: float, searching: int = 0) -> None:
    """A method may be `searching` with more elements than a batch of folds allows for."""
    width = len(terms.terms) + 2
    by_rows = rows * (len(terms.inputs) + copies * width + _COLUMNS)
    batches = _BATCHES * min(BATCH, width * _FITS * (_SETS_A_FIT * _POINTS + rows))
    memory.claim(
        int(8 * (by_rows + batches + searching + _SQUARES * width * min(width, rows))),
        f"a fit of {len(terms.terms):,} terms to {rows:,} rows",
        "Use fewer rows, fewer predictors, or categories with fewer levels.",
    )
