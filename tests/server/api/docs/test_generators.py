"""The OpenAPI document has none of the shapes that break OpenAPI Generator's clients."""

import pytest

from tests.support.in_process import migrated_app, sqlite_in


@pytest.fixture(scope="module")
def document(tmp_path_factory):
    return migrated_app(sqlite_in(tmp_path_factory.mktemp("openapi"))).openapi()


def objects_in(node):
    if isinstance(node, dict):
        yield node
    for inner in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from objects_in(inner)


def members(schema):
    return [one for one in (*schema.get("anyOf", ()), *schema.get("oneOf", ())) if one.get("type") != "null"]


def test_no_union_without_a_title_would_be_given_the_name_of_another_schema(document):
    """It is named after its schema and its field."""
    schemas = document["components"]["schemas"]
    made_up = {
        name + field.title().replace("_", "")
        for name, schema in schemas.items()
        for field, value in schema.get("properties", {}).items()
        for union in (value, *members(value))
        if len(members(union)) > 1 and "title" not in union
    }

    assert "title" in members(schemas["Element"]["properties"]["cost"])[0]
    assert not made_up & schemas.keys()


def test_every_value_of_an_enum_can_be_made_a_name(document):
    values = [value for one in objects_in(document) for value in one.get("enum", ()) if isinstance(value, str)]

    assert "tab" in values
    assert [value for value in values if not (value.strip() and value.isprintable())] == []


def test_unions_are_flat_and_their_lists_of_numbers_have_a_format(document):
    schemas = list(objects_in(document["components"]))
    items = [member.get("items", {}) for one in schemas for member in members(one)]

    assert not [member for one in schemas for member in one.get("oneOf", ()) if "oneOf" in member]
    assert {one.get("format") for one in items if one.get("type") == "number"} == {"double"}
