"""A reader's words for the API's codes: `square_root` is Square root, and `ols` is Least squares (OLS)."""

import re
from typing import TypeVar, get_args

from pydantic import BaseModel

from costline.documents.comparisons import ComparisonDocument
from costline.specs.fitting import FormName
from costline.specs.methods import MethodName

Named = TypeVar("Named", bound=BaseModel)
Compared = TypeVar("Compared", bound=ComparisonDocument)

_METHODS = {
    "ols": "Least squares (OLS)",
    "bayes": "Bayesian",
    "pcr": "Principal components",
    "pls": "Partial least squares",
    "nls": "Nonlinear least squares",
    "mupe": "MUPE",
    "zmpe": "ZMPE",
    "published": "Published equation",
}
_IN_A_NAME = {code: code.replace("_", " ") for code in (*get_args(FormName), *get_args(MethodName))}
_IN_A_NAME |= {code: code.upper() for code in ("ols", "pcr", "pls", "nls", "mupe", "zmpe")}


def titled(code: str) -> str:
    """A form, a method or a warning's code."""
    return _METHODS.get(code) or code.replace("_", " ").capitalize()


def without_codes(text: str) -> str:
    """For a name that is made of codes, and never a sentence: `square_root ols` becomes `square root OLS`."""
    return re.sub(r"\w+", lambda word: _IN_A_NAME.get(word[0], word[0]), text)


def in_plain_words(comparison: Compared) -> Compared:
    """A copy for display, in which the default names of candidates are words in place of codes."""
    # An analyst's names stay as written, and another name might be respelled into one of them.
    if any(candidate.name for candidate in comparison.spec.candidates or ()):
        return comparison

    def renamed(entry: Named, **more: str) -> Named:
        return entry.model_copy(update={"name": without_codes(vars(entry)["name"]), **more})

    reason = comparison.recommendation.reason
    if "warnings" not in comparison.recommendation.model_fields_set:
        # Up to 0.2.0 a reason was stored with codes. Longest first, since one name may be the start of another.
        for name in sorted((one.name for one in comparison.ranking), key=len, reverse=True):
            reason = reason.replace(name, without_codes(name))
    return comparison.model_copy(
        update={
            "ranking": list(map(renamed, comparison.ranking)),
            "failed": list(map(renamed, comparison.failed)),
            "recommendation": renamed(comparison.recommendation, reason=reason),
        }
    )
