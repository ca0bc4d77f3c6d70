"""Follows docs/first-campaign.md and then docs/report.md, block by block, as a reader would."""

import re
import shlex
from pathlib import Path

import xarray as xr

from tests.campaigns import campaign

DOCS = Path(__file__).parents[1] / "docs"


def test_the_pages_can_be_followed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = "".join((DOCS / page).read_text(encoding="utf-8") for page in ("first-campaign.md", "report.md"))
    for language, block in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "yaml":
            Path("first.yaml").write_text(block)
        elif language == "python":
            exec(block, {})
        else:
            for line in block.splitlines():
                campaign(*shlex.split(line, comments=True)[1:])
    made = {path.name for path in tmp_path.rglob("*")}
    assert made >= {"first.html", "review.html", "wet.nc", "risk.pdf", "survival.png", "worst.png"}
    assert list(Path("results").glob("first-run-*.png"))
    assert xr.load_dataset("results/first.nc").sizes["sample"] == 400
