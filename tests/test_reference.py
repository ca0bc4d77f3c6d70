import runpy
from pathlib import Path


def test_the_reference_page_matches_the_declarations():
    generator = runpy.run_path(str(Path(__file__).parents[1] / "docs" / "generate.py"))
    assert generator["PAGE"].read_text(encoding="utf-8") == generator["page"](), (
        "run `python docs/generate.py`"
    )
