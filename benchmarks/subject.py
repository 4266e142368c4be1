"""What work is timed on. Whatever it needs is made on first use, off the clock: in the service, or in Python."""

import secrets
import tempfile
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
import polars as pl

import costline
from benchmarks import breakdowns, data
from benchmarks.service import Costline

Request = dict[str, Any]

LOTS = {"first_unit": "first", "last_unit": "last"}
MODEL_KINDS = (
    {"form": "power"},
    {"form": "linear"},
    {"form": "power", "method": "mupe"},
    {"form": "square_root", "method": "shrinkage"},
)


@dataclass
class Files:
    """Has a folder, which goes when it does."""

    _folder: tempfile.TemporaryDirectory = field(default_factory=tempfile.TemporaryDirectory, init=False)

    def file(self, name: str, content: bytes = b"") -> Path:
        (path := Path(self._folder.name, name)).write_bytes(content)
        return path


@dataclass
class Subject(Files):
    """A table of past projects or lots."""

    service: Costline
    table: pl.DataFrame
    target: str
    predictors: list[str]
    # Of every fit and comparison; and of `model` alone.
    options: Request = field(default_factory=dict)
    form: str = "power"

    @cached_property
    def dataset_id(self) -> str:
        return self.service.upload(data.as_parquet(self.table))

    @cached_property
    def frame(self) -> pd.DataFrame:
        return self.table.to_pandas()

    @cached_property
    def dataset(self) -> costline.Dataset:
        return costline.read(self.table)

    @cached_property
    def xlsx(self) -> bytes:
        return data.as_xlsx(self.table)

    @property
    def question(self) -> Request:
        return {"target": self.target, "predictors": self.predictors, **self.options}

    @property
    def study(self) -> Request:
        return {"dataset_id": self.dataset_id, **self.question}

    @cached_property
    def model_id(self) -> str:
        return self.service.fit(**self.study, form=self.form)["id"]

    @cached_property
    def model(self) -> costline.Model:
        return costline.fit(self.dataset, **self.question, form=self.form)

    @cached_property
    def comparison_id(self) -> str:
        return self.service.compare(**self.study)["id"]

    @cached_property
    def comparison(self) -> costline.Comparison:
        return costline.compare(self.dataset, **self.question)

    @cached_property
    def next_year(self) -> "Subject":
        """As many rows, of which a tenth are new projects."""
        is_new = pl.int_range(self.table.height) % 10 == 0
        changes = {name: pl.col(name) * 1.1 for name in (self.target, "x1")} | {"project": pl.col("project") + " II"}
        table = self.table.with_columns(
            **{name: pl.when(is_new).then(new).otherwise(name) for name, new in changes.items()}
        )
        return Subject(self.service, table, self.target, self.predictors)

    @cached_property
    def refit_id(self) -> str:
        return self.service.post(f"/v1/models/{self.model_id}/refits", {"dataset_id": self.next_year.dataset_id})["id"]

    @cached_property
    def items(self) -> pl.DataFrame:
        """The model's inputs for as many new items, with no blank."""
        return self.table.select(self.predictors or list(LOTS.values())).fill_null(strategy="backward").drop_nulls()

    @property
    def item(self) -> Request:
        return self.items.row(0, named=True)


def cost_subject(service: Costline, rows: int, predictors: int, correlation: float, seed: int) -> Subject:
    table = data.cost_table(rows, predictors, correlation, seed)
    return Subject(service, table, data.TARGET, data.predictor_names(predictors))


def lot_subject(service: Costline, lots: int, seed: int) -> Subject:
    return Subject(service, data.lot_table(lots, seed), data.TARGET, [], {"lots": LOTS}, "unit_curve")


@dataclass
class Project(Files):
    """A work breakdown, in which every so many costs come from approved models that share three uncertain inputs."""

    service: Costline
    elements: int
    seed: int
    trials: int = 10_000
    model_count: int = 4
    model_every: int = 10
    branching: int = breakdowns.DEEP

    @cached_property
    def _past_projects(self) -> dict[str, tuple[Subject, Request]]:
        """Each model's data and options, by its reference."""
        series = secrets.token_hex(4)
        return {
            f"part-{series}-{number}@approved": (
                cost_subject(self.service, 40, 3, 0.5, self.seed + number),
                MODEL_KINDS[number % len(MODEL_KINDS)],
            )
            for number in range(self.model_count)
        }

    @cached_property
    def models(self) -> dict[str, costline.Model]:
        return {
            name: costline.fit(past.table, **past.question, **kind)
            for name, (past, kind) in self._past_projects.items()
        }

    @cached_property
    def index(self) -> Request:
        dataset_id = self.service.upload(data.as_parquet(data.yearly_prices()))
        return {"dataset_id": dataset_id, "year": "year", "raw": "level", "future_rate": 0.02}

    @cached_property
    def request(self) -> Request:
        """Its models are approved by the time that it is given."""
        for reference, (past, kind) in self._past_projects.items():
            self.service.approve(reference.partition("@")[0], self.service.fit(**past.study, **kind)["id"])
        references = list(self._past_projects)
        middles = self._past_projects[references[0]][0].items.median().row(0, named=True)
        inputs = {
            name: {"distribution": "triangular", "low": 0.8 * middle, "mode": middle, "high": 1.5 * middle}
            for name, middle in middles.items()
        }
        parts = breakdowns.elements(self.elements, self.branching, self.seed)
        parts = breakdowns.with_models(parts, references, list(inputs), self.model_every)
        money = {"unit": "USD K", "base_year": data.LAST_YEAR, "index": self.index}
        return {"inputs": inputs, "elements": parts, "trials": self.trials, **money}

    @cached_property
    def revised_request(self) -> Request:
        return self.request | {"elements": breakdowns.revised(self.request["elements"], list(self._past_projects)[1])}

    @cached_property
    def supplied(self) -> Request:
        """What Python takes in place of the service's library and datasets."""
        return {"models": self.models, "datasets": {self.index["dataset_id"]: costline.read(data.yearly_prices())}}

    @cached_property
    def estimate_id(self) -> str:
        return self.service.post("/v1/estimates", self.request)["id"]

    @cached_property
    def estimate(self) -> costline.Estimate:
        return costline.estimate(self.request, **self.supplied)

    @cached_property
    def revision_id(self) -> str:
        return self.service.post("/v1/estimates", self.revised_request | {"revision_of": self.estimate_id})["id"]

    @cached_property
    def revision(self) -> costline.Estimate:
        return costline.estimate(self.revised_request, **self.supplied)

    @cached_property
    def workbook(self) -> bytes:
        return self.service.request("GET", f"/v1/estimates/{self.estimate_id}/workbook")

    def export(self) -> bytes:
        """Each has another time in it, but the same models."""
        return self.service.request("GET", f"/v1/estimates/{self.estimate_id}/export?disclose=true")

    def sheet(self, branching: int) -> pl.DataFrame:
        return breakdowns.as_table(breakdowns.elements(self.elements, branching, self.seed))


def project_of_models(service: Costline, count: int, seed: int) -> Project:
    """Each element has a model of its own."""
    return Project(service, count, seed, model_count=count, model_every=1, branching=breakdowns.FLAT)


def filled(service: Costline, count: int, seed: int) -> Costline:
    """Adds approved models, each with an estimate, until there are so many. One estimate in 50 is out of date."""
    past = cost_subject(service, 40, 3, 0.5, seed)
    for number in range(len(service.get("/v1/library?limit=1000")["items"]), count):
        name, model_id = f"part-{number}", service.fit(**past.study, validation={"folds": 0})["id"]
        service.approve(name, model_id)
        part = {"name": "Airframe", "model": f"{name}@approved", "inputs": past.item}
        service.post("/v1/estimates", {"name": f"Programme {number}", "elements": [part], "trials": 1000})
        if number % 50 == 0:
            service.approve(name, service.fit(**past.study, form="power")["id"])
    return service
