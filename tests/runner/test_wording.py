import pytest

from campaign.errors import InputError
from runner.wording import parse_duration


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("8h", 28800), ("1h 30min", 5400), ("1.5 Hours", 5400), ("90m", 5400), ("2s", 2), ("1-02:00:30", 93630)],
)
def test_times(text, seconds):
    assert parse_duration(text, "--max-time") == seconds


@pytest.mark.parametrize("text", ["8", "", "-1h", "8:30", "500ms", "1,5h", "soon"])
def test_unclear_times_are_refused(text):
    with pytest.raises(InputError, match="--max-time"):
        parse_duration(text, "--max-time")
