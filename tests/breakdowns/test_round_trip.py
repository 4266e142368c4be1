"""An estimate's workbook, sent back unchanged, is the same request and so gives the same figures."""

import numpy as np
import pytest
from openpyxl import load_workbook

import costline
from costline.breakdowns import layout
from costline.specs.estimates import Element, EstimateSpec, Spend
from costline.specs.preparation import PriceIndex
from tests.simulation.asking import close, published, triangular
from tests.simulation.generated import INDEX, WAYS, generated, written
from tests.support.office import convert

AWKWARD = [
    *("=1+1", "'=x", "+a", "@b", " padded ", "two\r\nlines", "a\nb", "tab\there", "nul\x01", "zero\u200bwidth", "😀"),
    *("Total", "Overall design", "Average", "Name", "Element", "Source: x", "---", "-", "n/a", "#N/A", "TRUE", "TBD"),
    *("1.10", "1,5", "007", "1e+20", "0.12345678901234567", "2024-01-31", "FY27", "30%", "(300)", "90-120", " "),
    *('"quoted"', "back\\slash", "_x0041_", "<r>x</r>", "Long text 1", "normal(1, 2)", "1.2 Design", "http://a.b"),
]
DISTRIBUTIONS = [
    triangular(0.1 + 0.2, 1, 4 / 3),
    {"distribution": "pert", "low": 1, "mode": 2, "high": 4, "bounds_at": [0.5, 85]},
    {"distribution": "uniform", "low": -1e-7, "high": 3, "bounds_at": [0, 90]},
    {"distribution": "normal", "mean": 5, "sd": 0},
    {"distribution": "lognormal", "mean": 5, "cv": 1.5},
    {"distribution": "lognormal", "median": 5, "cv": 0},
]
MODEL = published(1)


def sent_back(tmp_path, request, through=lambda path: path):
    """The estimate, and that of its workbook."""
    supplied = {"models": {"line": MODEL}, "datasets": {"prices": INDEX["dataset"]}}
    for element in request["elements"]:
        element |= {"model": "line"} if "model" in element else {}
    first = costline.estimate(request, trials=200, **supplied)
    first.workbook(tmp_path / "estimate.xlsx")
    return first.document, costline.estimate(through(tmp_path / "estimate.xlsx"), **supplied).document


def awkward(seed):
    random = np.random.default_rng(seed)
    names, codes, texts = (random.permutation(AWKWARD).tolist() for _ in range(3))
    # One of the inputs is FY27.
    names, codes = ([one.replace("FY27", "FY28") for one in some] for some in (names, codes))

    def one_of(*choices):
        return choices[random.integers(len(choices))]

    def amount():
        return one_of(*DISTRIBUTIONS, float(random.lognormal()), 0, 1e-30, "(300)", "=2*rate", "12", "9-1", "30%")

    elements = [{"name": "Sum", "code": "S", "times": amount(), "spend": {"start": "FY27 + 1", "profile": [1]}}]
    for name, code, text in zip(names[:14], codes, texts, strict=False):
        element = {
            "name": name,
            "code": one_of(None, f"{len(elements)}.20", code),
            "basis": text,
        }
        element |= {"probability": one_of(None, 0, 1, 1 / 3), "parent": one_of(None, "Sum"), "times": amount()}
        profile = one_of(None, "rayleigh", [1 / 3, 2 / 3])
        element["spend"] = {"start": one_of(2030, "FY27"), "years": 2, "profile": profile}
        if random.random() < 0.3:
            rows = [{}, {"x": amount(), text: code}, {"Element": True, "": 1}]
            element |= {"model": "line", "inputs": {"x": amount(), code: text}, "rows": one_of(None, rows)}
        else:
            element |= {"cost": amount(), "then_year": one_of(False, True), "unit": one_of(None, "USD")}
        elements.append(element)
    elements += [{"name": "Twin", "code": f"S.{n}", "cost": DISTRIBUTIONS[0]} for n in (1, 10)]
    elements.append({"name": "Long", "cost": "1" + " " * 40_000 * (seed == 0) + "+ 1"})
    inputs = {"rate": one_of(*DISTRIBUTIONS), "FY27": 2027, "on": False, "label": "'a'", "day": "2024-01-31"}
    settings = {"name": texts[-1], "seed": 2**63 - 1 - seed, "percentiles": one_of([], [50], [0.5, 100 / 3])}
    settings |= {"fund_at": 200 / 3, "budget": 1 / 7, "discount_rate": -0.01, "correlation": 0, "base_year": 2025}
    pairs = [{"between": ["S.1", "S.10"], "value": -1 / 3}]
    elements[-1]["spend"], index = {"start": 2026, "years": 1}, INDEX | {"dataset": "prices"}
    return {"elements": elements, "inputs": inputs, "correlations": pairs, "index": index, **settings}


def ordinary(seed):
    project = generated(seed)
    ways = np.random.default_rng(seed).choice(WAYS, len(project.parts)).tolist()
    money = [("EUR M", 2020)] * len(ways)
    request = written(project, ways, groups=seed % 4) if seed % 3 else written(project, money=money)
    return request | {"index": INDEX | {"dataset": "prices"}}


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("request_of", [ordinary, awkward])
def test_a_workbook_gives_back_its_estimate_exactly(tmp_path, request_of, seed):
    first, again = sent_back(tmp_path, request_of(seed))
    assert again.model_dump(exclude={"created_at"}) == first.model_dump(exclude={"created_at"})
    sheets = load_workbook(tmp_path / "estimate.xlsx")
    assert not [cell for sheet in sheets for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]


@pytest.mark.parametrize(("request_of", "format"), [(ordinary, "xlsx"), (awkward, "ods")])
def test_it_survives_being_saved_by_libreoffice(tmp_path, request_of, format):
    def saved(path):
        convert([path], format, tmp_path / "saved")
        return tmp_path / "saved" / f"estimate.{format}"

    first, again = sent_back(tmp_path, request_of(1), saved)
    # It keeps 15 digits.
    close(again.total.curve, first.total.curve, 1e-12)
    assert [(one.name, one.code, one.basis) for one in again.spec.elements] == [
        (one.name, one.code, one.basis) for one in first.spec.elements
    ]


def test_every_field_of_a_request_has_its_place():
    elements = {*Element.model_fields, *Spend.model_fields} - {"spend", "inputs", "rows"}
    assert elements <= {column.field for column in layout.ELEMENTS.columns if column.is_written}
    index = {f"index.{field.alias or name}" for name, field in PriceIndex.model_fields.items()}
    settings = set(EstimateSpec.model_fields) - {"elements", "inputs", "correlations", "index"}
    assert layout.SETTING_ROWS.by_field.keys() == settings | index | {"revision_of"}
