"""Cost estimating relationships from past projects.

>>> import costline
>>> plants = costline.read("examples/nuclear.csv")
>>> model = costline.fit(plants, "cost", ["cap", "date"], form="power")
>>> round(model.predict({"cap": 900, "date": 69})["estimate"])
528
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from costline.errors import CostlineWarning, Refusal
from costline.version import __version__

if TYPE_CHECKING:
    from costline.comparison import Comparison, compare
    from costline.dataset import Dataset, read
    from costline.fitting import fit, from_equation, load
    from costline.limits import Limits
    from costline.loading import load_estimate
    from costline.model import Model
    from costline.project import Estimate, estimate

__all__ = [
    "Comparison",
    "CostlineWarning",
    "Dataset",
    "Estimate",
    "Limits",
    "Model",
    "Refusal",
    "__version__",
    "compare",
    "estimate",
    "fit",
    "from_equation",
    "load",
    "load_estimate",
    "read",
]

# Imported on first use, since the `costline` command must set numpy's threads before numpy loads.
_MODULES = {
    "Comparison": "comparison",
    "compare": "comparison",
    "Dataset": "dataset",
    "read": "dataset",
    "fit": "fitting",
    "from_equation": "fitting",
    "load": "fitting",
    "Limits": "limits",
    "load_estimate": "loading",
    "Model": "model",
    "Estimate": "project",
    "estimate": "project",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _MODULES:
            raise AttributeError(f"module 'costline' has no attribute {name!r}")
        return getattr(import_module(f"costline.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
