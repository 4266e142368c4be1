"""The data that a request is timed on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from benchmarks import data
from benchmarks.service import Costline


@dataclass
class Subject:
    """A table, and whatever must be stored of it before a call can be made."""

    service: Costline
    table: pl.DataFrame
    target: str
    predictors: list[str]

    @cached_property
    def study(self) -> dict[str, Any]:
        dataset_id = self.service.upload(data.as_parquet(self.table))
        return {"dataset_id": dataset_id, "target": self.target, "predictors": self.predictors}

    @cached_property
    def lots_dataset_id(self) -> str:
        return self.service.upload(data.as_parquet(data.lot_table(self.table.height)))

    @cached_property
    def model_id(self) -> str:
        return self.service.fit(**self.study, form="power")["id"]

    @cached_property
    def comparison_id(self) -> str:
        return self.service.compare(**self.study)["id"]

    @cached_property
    def other_dataset_id(self) -> str:
        """As many rows, of which a tenth are new projects."""
        is_new = pl.int_range(self.table.height) % 10 == 0
        moved = (pl.when(is_new).then(pl.col(name) * 1.1).otherwise(name).alias(name) for name in (self.target, "x1"))
        return self.service.upload(data.as_parquet(self.table.with_columns(moved)))

    @cached_property
    def refit_id(self) -> str:
        return self.service.post(f"/v1/models/{self.model_id}/refits", {"dataset_id": self.other_dataset_id})["id"]

    @cached_property
    def item(self) -> dict[str, Any]:
        return self.table.select(self.predictors).row(0, named=True)

    @cached_property
    def xlsx(self) -> bytes:
        return data.as_xlsx(self.table)


def cost_subject(
    service: Costline, rows: int, predictors: int, correlation: float, seed: int, category: bool = False
) -> Subject:
    names = data.predictor_names(predictors) + (["kind"] if category else [])
    return Subject(service, data.cost_table(rows, predictors, correlation, seed), data.TARGET, names)
