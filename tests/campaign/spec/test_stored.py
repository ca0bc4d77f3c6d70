import json
from pathlib import Path

import pytest

from campaign import InputError, Spec, load

EVERYTHING = Path(__file__).with_name("everything.yaml")


def test_format_1_reads_back_as_the_spec_it_was_made_from():
    stored = Spec.from_json(EVERYTHING.with_name("everything-format-1.json").read_text())
    assert stored == load(EVERYTHING)
    assert (
        stored.fingerprint
        == load(EVERYTHING).fingerprint
        == "2e69f7c00be90bf909056c43db630aec7c26639fb0ba224a62b1bb58be4d690f"
    )


def test_a_stored_spec_needs_none_of_its_files(write):
    table = write("t_s,delta_rad\n0,0\n1,0.01", "steer.csv")
    path = write("""
        scenario: {driver.steer_table: steer.csv}
        boundary: {event: spun_out, search: speed, from: 60 km/h, to: 200 km/h}
        """)
    spec = load(path)
    table.write_text("t_s,delta_rad\n0,0\n1,0.02")
    assert load(path).fingerprint != spec.fingerprint
    table.unlink()
    stored = Spec.from_json(spec.to_json())
    assert (stored, stored.fingerprint, stored.written) == (spec, spec.fingerprint, spec.written)


def test_the_fingerprint_covers_what_decides_the_runs_and_nothing_else():
    def fingerprint(*overrides):
        return load(EVERYTHING, set=overrides).fingerprint

    assert fingerprint("name=other", "events.early=unsettled", "duration=4000 ms") == fingerprint()
    until = "random.until={event: bad, width: 0.1}"
    changes = [
        (),
        ["seed=8"],
        ["random.samples=17"],
        ["trace.rate=5"],
        [until],
        [until, "events.early=unsettled"],
    ]
    assert len({fingerprint(*change) for change in changes}) == len(changes)


@pytest.mark.parametrize(
    ("text", "message"), [(json.dumps({"format": 99}), "newer version"), ("{", "damaged"), ("[]", "damaged")]
)
def test_what_cannot_be_read_says_why(text, message):
    with pytest.raises(InputError, match=message):
        Spec.from_json(text)
