"""Seeded tables to measure on, and the files that hold them."""

import io

import numpy as np
import polars as pl
import xlsxwriter

from benchmarks.servers import to_json

CSV = "text/csv"
BOUNDARY = "costline-benchmark-boundary"
MULTIPART = f"multipart/form-data; boundary={BOUNDARY}"
PARQUET = "application/vnd.apache.parquet"
XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
TARGET = "y"
R_SQUARED = 0.8
CATEGORY_LEVELS = 6
FIRST_YEAR, LAST_YEAR = 1990, 2024
CURRENCIES = ("USD", "EUR", "GBP", "JPY", "CAD", "AUD", "SEK", "CHF", "KRW", "BRL", "INR", "TRY")
PLACES = ("Harbour Road", "São Bento", "Northgate", "Mühlbach", "St. Anne's Quay", "Kita-Senju", "Red Hill, East")
WORKS = ("depot", "bridge renewal", "pump station", "line extension", "substation")


def predictor_names(count: int) -> list[str]:
    return [f"x{number}" for number in range(1, count + 1)]


def correlated_normals(rng: np.random.Generator, rows: int, columns: int, correlation: float) -> np.ndarray:
    """Standard normal columns with AR(1) correlation."""
    values = rng.standard_normal((columns, rows))
    for column in range(1, columns):
        values[column] = correlation * values[column - 1] + np.sqrt(1 - correlation**2) * values[column]
    return values.T


def linear_table(rows: int, predictors: int, correlation: float = 0.5, seed: int = 0) -> pl.DataFrame:
    """Columns x1, x2, ... and y, with a third of the slopes non-zero and R² about 0.8."""
    rng = np.random.default_rng(seed)
    x = correlated_normals(rng, rows, predictors, correlation)
    slopes = np.zeros(predictors)
    active = rng.choice(predictors, max(1, round(predictors / 3)), replace=False)
    slopes[active] = rng.uniform(0.5, 1.5, active.size) * rng.choice([-1, 1], active.size)
    signal = x @ slopes
    noise = rng.normal(0, signal.std() * np.sqrt(1 / R_SQUARED - 1), rows)
    return pl.DataFrame(x, schema=predictor_names(predictors), orient="row").with_columns(
        pl.Series(TARGET, signal + noise)
    )


def cost_table(rows: int, predictors: int, correlation: float = 0.5, seed: int = 0) -> pl.DataFrame:
    """Positive drivers x1, x2, ..., a category `kind`, a power-law cost y, and a yes/no `overrun`."""
    rng = np.random.default_rng(seed)
    z = correlated_normals(rng, rows, predictors, correlation)
    # Few rows get few levels, so that every level is seen several times.
    levels = min(CATEGORY_LEVELS, max(2, rows // 10))
    kind = rng.permutation(rows) % levels
    signal = z @ rng.dirichlet(np.ones(predictors)) * 0.7 + rng.normal(0, 0.2, levels)[kind]
    cost = 200 + 1000 * np.exp(signal)
    drivers = np.exp(0.7 * z + rng.uniform(1, 6, predictors))
    return pl.DataFrame(drivers, schema=predictor_names(predictors), orient="row").with_columns(
        pl.Series("kind", np.array([f"Type {letter}" for letter in "ABCDEF"])[kind]),
        pl.Series(TARGET, cost * rng.lognormal(0, 0.25, rows)),
        pl.Series("overrun", (rng.random(rows) < 1 / (1 + np.exp(-signal))).astype(int)),
    )


def project_table(rows: int, predictors: int, correlation: float, seed: int, suppliers: int = 40) -> pl.DataFrame:
    """A cost table as an office keeps it: with names, dates, currencies, suppliers, rounded figures and blanks."""
    rng = np.random.default_rng([seed, 1])
    years = rng.integers(FIRST_YEAR, LAST_YEAR + 1, rows)
    # A few suppliers have most of the work.
    shares = 1 / np.arange(3, suppliers + 3)
    places, works = (pl.Series(words).gather(rng.integers(len(words), size=rows)) for words in (PLACES, WORKS))
    return (
        cost_table(rows, predictors, correlation, seed)
        .with_columns(pl.col(pl.Float64).round(2))
        .select(pl.format("{} {} {}", places, works, pl.int_range(rows)).alias("project"), pl.all())
        .with_columns(
            x3=pl.when(pl.Series(rng.random(rows) > 0.02)).then("x3"),
            supplier=pl.format("Contractor {} Ltd", pl.Series(rng.choice(suppliers, rows, p=shares / shares.sum()))),
            currency=pl.Series(rng.choice(CURRENCIES, rows)),
            year=years,
            start=pl.date(pl.Series(years), pl.Series(rng.integers(1, 13, rows)), pl.Series(rng.integers(1, 29, rows))),
        )
    )


def yearly_prices() -> pl.DataFrame:
    years = np.arange(FIRST_YEAR, LAST_YEAR + 1)
    return pl.DataFrame({"year": years, "level": 100 * 1.03 ** (years - FIRST_YEAR)})


def monthly_prices() -> pl.DataFrame:
    """They run a year over at each end, so that every fiscal year is whole."""
    months = pl.date_range(pl.date(FIRST_YEAR - 1, 1, 1), pl.date(LAST_YEAR + 1, 12, 1), "1mo", eager=True)
    return pl.DataFrame({"month": months, "level": 100 * 1.0025 ** np.arange(len(months))})


def exchange_rates() -> pl.DataFrame:
    pairs = pl.DataFrame({"currency": CURRENCIES}).join(yearly_prices().select("year"), how="cross")
    return pairs.with_columns(usd_rate=np.random.default_rng(0).lognormal(0, 0.3, pairs.height))


def lot_table(rows: int, seed: int = 0) -> pl.DataFrame:
    """Consecutive production lots, `first` to `last`, whose average unit cost y wanders about an 87% curve."""
    rng = np.random.default_rng(seed)
    sizes = rng.integers(5, 40, rows)
    last = sizes.cumsum()
    first = last - sizes + 1
    misses = rng.normal(0, 0.04, rows) + rng.normal(0, 0.02, rows).cumsum()
    cost = 1000 * ((first + last) / 2) ** -0.2 * np.exp(misses)
    return pl.DataFrame({"first": first, "last": last, TARGET: cost, "quantity": sizes, "lot_cost": cost * sizes})


def study(dataset_id: str, table: pl.DataFrame) -> dict[str, object]:
    """The part of a request that explains y by x1, x2, ..."""
    predictors = [name for name in table.columns if name.startswith("x")]
    return {"dataset_id": dataset_id, "target": TARGET, "predictors": predictors}


def as_json_rows(table: pl.DataFrame) -> bytes:
    return to_json({"rows": table.to_dicts()})


def as_json_columns(table: pl.DataFrame) -> bytes:
    return to_json({"columns": table.to_dict(as_series=False)})


def as_csv(table: pl.DataFrame, separator: str = ",") -> bytes:
    file = io.BytesIO()
    table.write_csv(file, separator=separator)
    return file.getvalue()


def as_parquet(table: pl.DataFrame) -> bytes:
    file = io.BytesIO()
    table.write_parquet(file, compression="snappy")
    return file.getvalue()


def as_xlsx(table: pl.DataFrame) -> bytes:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True, "default_date_format": "yyyy-mm-dd"}) as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate([table.columns, *table.iter_rows()]):
            sheet.write_row(number, 0, row)
    return file.getvalue()


def as_multipart(file: bytes) -> bytes:
    head = f'--{BOUNDARY}\r\nContent-Disposition: form-data; name="file"; filename="table"\r\n\r\n'
    return b"".join([head.encode(), file, f"\r\n--{BOUNDARY}--\r\n".encode()])
