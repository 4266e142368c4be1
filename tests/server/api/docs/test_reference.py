"""The reference keeps up with the code."""

from typing import get_args

from costline.documents.common import WarningCode
from costline.documents.exploration import DriverWarning
from tests.support.examples import ROOT


def test_every_warning_is_explained():
    page = (ROOT / "docs/reference/warnings.md").read_text(encoding="utf-8")
    codes = get_args(WarningCode) + get_args(DriverWarning.model_fields["code"].annotation)

    assert [code for code in codes if f"- `{code}`:" not in page] == []
