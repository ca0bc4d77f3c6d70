from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of public reference data beside the checkout."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "reference").is_dir():
        pytest.skip("no reference data in ../shared")
    return folder
