"""Stores the sample data that Costline ships with."""

import json
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from costline.server.operations import datasets, estimates, models, public_index
from costline.server.operations.workspace import Workspace, id_made_from
from costline.server.schemas.models import ModelRequest
from costline.specs.estimates import EstimateSpec
from costline.specs.preparation import DerivationRequest, DescribeStep
from costline.specs.reading import ReadOptions

_FILES = files("costline.examples")


@dataclass(frozen=True)
class Sample:
    file: str
    name: str
    cost_unit: str | None = None
    base_year: int | None = None
    about: str | None = None

    @property
    def id(self) -> str:
        """The same each time, so that asking again adds no copy."""
        return id_made_from(f"example {self.file}")


_ABOUT_THE_PLANTS = (
    "From Cox and Snell (1981). 'cap' is the capacity in MWe, 'date' the year of the permit, 't1' and 't2' the times "
    "before and after it, and 'cum.n' the builder's plants so far. The rest are 1 for yes: 'pr' an earlier reactor on "
    "the site, 'ne' the north-east, 'ct' a cooling tower, 'bw' Babcock-Wilcox, and 'pt' a partial turnkey guarantee."
)
NUCLEAR = Sample("nuclear", "Nuclear plants", "$M", 1976, _ABOUT_THE_PLANTS)
RELEASES = Sample("software_sustainment", "Software releases (synthetic)")
DESIGNS = Sample("drone_designs", "Drone designs (synthetic)", "USD M", 2020)
LOTS = Sample("drone_lots", "Drone lots (synthetic)", "USD M", 2024)
PRICES = Sample(public_index.FILE, "US price indices, 1949 to 2024")

_LOT_COLUMNS = {"first_unit": "first_unit", "last_unit": "last_unit"}
# By the names that the sample project calls them.
_PROJECT_MODELS: dict[str, tuple[Sample, dict[str, Any]]] = {
    "drone-design@approved": (DESIGNS, {"target": "cost", "predictors": ["empty_kg"], "form": "power"}),
    "drone-lots@approved": (LOTS, {"target": "cost", "predictors": [], "form": "unit_curve", "lots": _LOT_COLUMNS}),
    "software-release@approved": (
        RELEASES,
        {"target": "hours", "predictors": ["software_changes", "duration_months"], "form": "power"},
    ),
}


BREAKDOWN = "pump_station.csv"


def breakdown() -> bytes:
    return (_FILES / BREAKDOWN).read_bytes()


def stored(workspace: Workspace, sample: Sample) -> str:
    """The id of its dataset."""
    if workspace.store.holds("dataset", sample.id):
        return sample.id
    content = (_FILES / f"{sample.file}.csv").read_bytes()
    if sample.cost_unit is None:
        datasets.create_from_file(workspace, sample.id, sample.name, content, ReadOptions())
        return sample.id
    upload_id = id_made_from(sample.id)
    datasets.create_from_file(workspace, upload_id, f"{sample.file}.csv", content, ReadOptions())
    step = DescribeStep(
        kind="describe", column="cost", unit=sample.cost_unit, base_year=sample.base_year, reason=sample.about
    )
    datasets.derive_dataset(workspace, upload_id, DerivationRequest(name=sample.name, steps=[step]), sample.id)
    return sample.id


def stored_project(workspace: Workspace) -> str:
    """The id of the sample estimate. It names its models by id, so the user's library is left alone."""
    project = json.loads((_FILES / "survey_drone.json").read_bytes())
    project["index"]["dataset_id"] = stored(workspace, PRICES)
    for element in project["elements"]:
        if "model" in element:
            sample, fit = _PROJECT_MODELS[element["model"]]
            element["model"] = id_made_from(f"example {element['model']}")
            request = ModelRequest(dataset_id=stored(workspace, sample), name=sample.name, **fit)
            models.create_model(workspace, request, element["model"])
    id = id_made_from("example project")
    estimates.create_estimate(workspace, estimates.pin(workspace, EstimateSpec(**project)), id)
    return id
