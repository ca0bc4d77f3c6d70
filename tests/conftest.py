import os
from pathlib import Path

import pytest

# The problems here are small, and BLAS threads only fight the other test processes for the cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def shared():
    """The folder of public reference data beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "reference").is_dir():
        pytest.skip("no reference data in ../shared")
    return folder
