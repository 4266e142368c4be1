"""An answer as JSON, in the shape that its caller asked for."""

from typing import Any, NamedTuple

import numpy as np
import orjson

from costline.documents.common import Notice
from costline.estimation.prediction.answers import Fields, by_rows


class Reply(NamedTuple):
    content: bytes
    # The warnings that the content's format has no room for.
    unsaid: list[Notice]


def reply(heading: dict[str, Any], answer: Fields, warnings: list[Notice], by_columns: bool) -> Reply:
    """`heading` holds the fields that come before the answer."""
    shape, content = ("columns", answer) if by_columns else ("predictions", by_rows(answer))
    said = [warning.model_dump() for warning in warnings]
    body = {**heading, shape: content, "warnings": said}
    return Reply(orjson.dumps(body, default=np.ndarray.tolist, option=orjson.OPT_SERIALIZE_NUMPY), [])
