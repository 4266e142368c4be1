import json
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from costline.errors import Refusal
from costline.server.api.parsing.strict_json import parse_object
from costline.server.settings import Settings

# Heavy on the characters that are structure when they stand outside a string.
texts = st.text('{}[]:,"\\u0é ', max_size=6)
values = st.recursive(
    st.none() | st.integers(-9, 9) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
)
seeded = settings(derandomize=True, deadline=None, max_examples=200)


def depth(value):
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(depth, value.values() if isinstance(value, dict) else value), default=0)


@cache
def nesting_up_to(levels):
    return Settings(max_json_depth=levels)


@seeded
@given(values)
def test_nesting_is_measured_exactly(value):
    body = {"outer": [value]}
    content = json.dumps(body).encode()

    assert parse_object(content, nesting_up_to(depth(body))) == body
    with pytest.raises(Refusal, match="COSTLINE_MAX_JSON_DEPTH"):
        parse_object(content, nesting_up_to(depth(body) - 1))


@seeded
@given(texts, values, values, values)
def test_a_repeated_key_is_found_however_it_is_spelled(key, first, second, beside):
    pairs = f"{json.dumps(key)}: {json.dumps(first)}, {json.dumps(key, ensure_ascii=False)}: {json.dumps(second)}"
    content = f'{{"rows": [{json.dumps(beside)}, {{{pairs}}}]}}'.encode()

    with pytest.raises(Refusal, match="appears 2 times"):
        parse_object(content, nesting_up_to(200))


def test_a_byte_order_mark_and_an_escaped_backslash_are_accepted():
    assert parse_object(b'\xef\xbb\xbf{"path": "C:\\\\u0000"}', Settings()) == {"path": "C:\\u0000"}
