"""Each kind's workbook, with a short list of items so that it is quick to open."""

import pytest


@pytest.fixture(scope="package")
def files(models):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("costline.reports.excel.item_list.MOST_ITEMS", 6)
        return {kind: model.workbook() for kind, model in models.items()}
