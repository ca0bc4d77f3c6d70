import re
from pathlib import Path

import pytest

from campaign import load

DOCS = Path(__file__).parents[3] / "docs"


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.filterwarnings("error::campaign.InputWarning")
@pytest.mark.parametrize("example", examples("spec.md", "yaml"), ids=lambda text: text.partition(":")[0])
def test_each_example_spec_loads_without_a_warning(read, example):
    assert read(example).written.keys() == set(re.findall(r"(?m)^(\w+):", example))


def test_the_example_table(write):
    [table] = examples("tables.md", "csv")
    assert load({"cases": str(write(table, "fleet.csv"))}).cases.values["road.mu"].si == (0.85, None)
