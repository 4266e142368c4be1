"""A dataset's rows as a file."""

import pytest

from costline.server.api.responses import MEDIA_TYPES
from tests.support.calls import every, ok, upload


@pytest.mark.parametrize("format", ["csv", "xlsx", "parquet"])
def test_a_file_holds_the_whole_table(client, format):
    columns = {"name": [f"={at}x" for at in range(250)], "cost": [(at * at % 89 + 100) / 7 for at in range(250)]}
    rows = f"/v1/datasets/{upload(client, columns)}/rows"
    answer = client.get(f"{rows}?limit=5", headers={"Accept": f"{MEDIA_TYPES[format]}, */*"})
    again = ok(client.post("/v1/datasets", content=answer.content), 201)

    assert answer.headers["content-type"].startswith(MEDIA_TYPES[format])
    assert answer.headers["content-disposition"].endswith(f'.{format}"')
    assert every(client, f"/v1/datasets/{again['id']}/rows") == every(client, rows)
