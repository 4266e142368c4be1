import numpy as np
import pandas as pd
import pytest

from tests.support.examples import ROOT


@pytest.fixture
def plants():
    """Cox and Snell's nuclear plants, with made-up names."""
    frame = pd.read_csv(ROOT / "examples/nuclear.csv")
    return frame.set_axis([f"Plant-{number}" for number in range(101, 133)])


@pytest.fixture
def random():
    return np.random.default_rng(0)
