"""docker-compose.yml agrees with the service's defaults."""

import pytest
import yaml

from costline.server.settings import Settings
from tests.support.examples import ROOT


@pytest.mark.parametrize("service", ["api", "worker"])
def test_the_grace_period_outlasts_a_fit_and_the_shutdown_after_it(service):
    compose = yaml.safe_load((ROOT / "docker-compose.yml").read_text())
    grace = int(compose["services"][service]["stop_grace_period"].removesuffix("s"))

    assert grace >= Settings().max_fit_seconds + 60


@pytest.mark.parametrize("service", ["api", "worker"])
def test_the_settings_in_the_env_file_reach_the_service(service):
    compose = yaml.safe_load((ROOT / "docker-compose.yml").read_text())

    assert [file["path"] for file in compose["services"][service]["env_file"]] == [".env"]
