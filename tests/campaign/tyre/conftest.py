import pytest

from tests.tyre_files import TIR


@pytest.fixture(scope="session")
def tir(tmp_path_factory):
    path = tmp_path_factory.mktemp("tyre") / "lopsided.tir"
    path.write_text(TIR)
    return path
