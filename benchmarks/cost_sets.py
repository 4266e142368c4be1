"""Public cost and effort datasets, read from a folder, and simulated ones of several kinds."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks.data import TARGET, correlated_normals, predictor_names


class CostSet(NamedTuple):
    name: str
    table: pl.DataFrame
    target: str
    predictors: list[str]


# File, target and predictors. Columns that derive from the target are left out.
PUBLIC = [
    ("nuclear", "cost", "date t1 t2 cap pr ne ct bw cum.n pt"),
    ("china", "Effort", "AFP Input Output Enquiry File Interface Resource Duration"),
    ("cocomo81", "actual", "loc dev_mode rely data cplx time stor virt turn acap aexp pcap vexp lexp modp tool sced"),
    ("kemerer", "EffortMM", "Duration KSLOC AdjFP"),
    (
        "tehran_residential",
        "actual_construction_cost",
        "floor_area_m2 lot_area_m2 prelim_total_cost prelim_unit_cost duration_quarters unit_price_at_start cpi_lag1",
    ),
    ("transit_costs", "real_cost_musd", "length_km tunnel_pct stations railroad year"),
    ("hu2015_blackbox", "cost_k", "weight_lb"),
    ("book2006_antenna", "cost_fy99k", "diameter_ft"),
    ("schiavoni2021_power", "y", "x"),
    ("joy2026_learning_rate", "avg_unit_cost", "lot_midpoint lot_qty"),
]


def public_sets(folder: Path) -> Iterator[CostSet]:
    """Those of the public sets that the folder holds, with their complete rows of positive cost."""
    for name, target, predictors in PUBLIC:
        if (path := folder / f"{name}.csv").exists():
            table = pl.read_csv(path, columns=[target, *predictors.split()], infer_schema_length=None, null_values="NA")
            yield CostSet(name, table.drop_nulls().filter(pl.col(target) > 0), target, predictors.split())


def simulated_sets(seed: int = 0) -> Iterator[CostSet]:
    """Five drivers, two of them idle. Some truths are among the candidate forms, and some are not."""
    rng = np.random.default_rng(seed)
    for rows in (20, 60, 200):
        for truth in ("linear", "power", "fixed plus power", "sum of parts"):
            x = np.exp(0.7 * correlated_normals(rng, rows, 5, 0.5))
            effects = rng.permutation([*rng.uniform(0.2, 0.7, 3), 0, 0])
            percent = rng.lognormal(0, 0.3, rows)
            match truth:
                case "linear":
                    cost = 3 + x @ effects + rng.normal(0, 0.5, rows)
                case "power":
                    cost = np.exp(np.log(x) @ effects) * percent
                case "fixed plus power":
                    cost = (1 + np.exp(np.log(x) @ effects)) * percent
                case _:
                    cost = x ** rng.uniform(0.6, 1.4, 5) @ effects * percent
            table = pl.DataFrame(x, schema=predictor_names(5), orient="row").with_columns(pl.Series(TARGET, 100 * cost))
            yield CostSet(f"simulated {truth}, {rows} rows", table, TARGET, predictor_names(5))
