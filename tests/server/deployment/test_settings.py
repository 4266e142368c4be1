"""How the database's URL, the root path and the allowed origins are read."""

import pytest
from pydantic import ValidationError
from sqlalchemy import make_url

from costline.server.settings import Settings
from tests.support.calls import every, ok, upload
from tests.support.service import KEYS, WRITE_KEY, bearer


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:a@hunter2@host/db",
        "postgresql://me:a@b/hunter2@host/db",
        "postgres://me:a@hunter2/b?c=d@host/db",
        "postgresql://host:5432/db?password=a@hunter2/b",
    ],
)
def test_a_password_that_would_be_cut_at_an_at_sign_is_refused_without_being_shown(url):
    with pytest.raises(ValidationError, match="%40") as caught:
        Settings(database_url=url)

    assert "hunter2" not in str(caught.value)


def test_a_file_may_have_at_signs_in_its_path():
    assert make_url(Settings(database_url="sqlite:////a@b/c@d.db").database_url).database == "/a@b/c@d.db"


def test_a_folder_named_tilde_is_reached_through_a_dot(make_client, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path / "home"))
    dataset_id = upload(make_client(database_url="sqlite:///./~/x.db"))

    assert every(make_client(database_url="sqlite:///~/x.db"), "/v1/datasets") == []
    assert [one["id"] for one in every(make_client(database_url="sqlite:///./~/x.db"), "/v1/datasets")] == [dataset_id]


@pytest.mark.parametrize(
    "setting",
    [
        {"database_url": "sqlite://~/x.db"},
        {"root_path": "costline"},
        {"root_path": "//example.test"},
        {"root_path": "/a/../b"},
        {"root_path": "/a b"},
        {"cors_origins": "*"},
        {"cors_origins": "null"},
        {"cors_origins": "example.test"},
        {"cors_origins": "https://example.test/page"},
    ],
)
def test_a_value_that_cannot_work_is_refused(setting):
    with pytest.raises(ValidationError, match=next(iter(setting))):
        Settings(**setting)


def test_values_are_put_in_the_form_that_requests_have():
    settings = Settings(root_path="/tools/costline/", cors_origins="https://A.test:443/, http://[::1]:8080")

    assert (settings.root_path, settings.cors_origins) == ("/tools/costline", ("https://a.test", "http://[::1]:8080"))


def test_a_root_path_may_begin_as_costlines_own_paths_do(make_client):
    client = make_client(api_keys=KEYS, root_path="/v1")
    client.headers.update(bearer(WRITE_KEY))
    path = f"/v1/datasets/{upload(client)}"

    assert ok(client.get(path)) == ok(client.get(f"/v1{path}"))
