import json
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import campaign
from campaign.compare import Recording, compare, fit, read_recording
from runner.cli import main

FRONT, REAR = "tyre.front.cornering_stiffness", "tyre.rear.cornering_stiffness"
INTACT = {"blowout.corner": "none"}


@pytest.fixture(scope="module")
def drive(tmp_path_factory):
    """A sine steer by a car with known tyres, as CarSim would export it, with a gap in one channel."""
    car = {
        FRONT: 60_000,
        REAR: 100_000,
        "speed": "90 km/h",
        "duration": "3 s",
        "manoeuvre.type": "sine_steer",
    }
    run = campaign.simulate(car | INTACT).isel(time=slice(None, None, 10))
    columns = [
        run.time + 40,
        run.steer,
        3.6 * run.longitudinal_velocity,
        run.yaw_rate,
        run.lateral_acceleration / 9.81,
    ]
    rows = [[f"{value:.9f}" for value in row] for row in np.column_stack(columns)]
    rows[150][-1] = ""
    path = tmp_path_factory.mktemp("compare") / "drive.csv"
    path.write_text("\n".join(["Time,Steer_L1,Vx,AVz,Ay", *map(",".join, rows)]))
    return path


def car(**keys):
    return campaign.load({"scenario": INTACT | keys})


def test_errors_are_those_put_into_the_trace(drive):
    recording = read_recording(drive)
    recording.signals["yaw_rate"][:] += 0.5
    recording.signals["yaw_rate"][200] += 1
    errors = compare(car(**{FRONT: 60_000, REAR: 100_000}), recording).errors
    assert errors["yaw_rate"].rms == pytest.approx(np.sqrt((300 * 0.25 + 2.25) / 301), abs=0.005)
    assert errors["yaw_rate"].peak == pytest.approx(1.5, abs=0.01)
    assert errors["lateral_acceleration"].relative_rms < 0.001


def test_in_a_curve_the_trace_replaces_the_specs_steering_and_is_not_added_to_it():
    curve = INTACT | {
        "road.radius": "400 m",
        "manoeuvre.type": "step_steer",
        "manoeuvre.amplitude": "0.3 deg",
    }
    run = campaign.simulate(curve | {"duration": "2 s"})
    signals = {name: run[name].values for name in ("speed", "steer", "yaw_rate")}
    comparison = compare(campaign.load({"scenario": curve}), Recording("curve", run.time.values, signals, {}))
    assert comparison.errors["yaw_rate"].relative_rms < 0.001


def test_the_command_recovers_known_tyres_and_writes_a_spec_that_reproduces_them(
    drive, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    Path("car.yaml").write_text("scenario: {blowout.corner: none}")
    result = CliRunner().invoke(main, ["compare", "car.yaml", str(drive), "--fit", FRONT, REAR, "--json"])
    assert (result.exit_code, "warning" in result.stderr) == (0, False)
    assert json.loads(result.stdout)["errors_before"]["yaw_rate"]["relative_rms"] > 0.1
    fitted = campaign.load({"extends": ["car.yaml", "results/car-fit.yaml"]}).scenario
    assert (fitted[FRONT], fitted[REAR]) == pytest.approx((60_000, 100_000), rel=0.005)
    assert Path("results/car-compare.png").read_bytes().startswith(b"\x89PNG")

    refused = CliRunner().invoke(main, ["compare", "car.yaml", str(drive), "--fit", FRONT, "-o", "car.yaml"])
    assert (refused.exit_code, Path("car.yaml").read_text()) == (2, "scenario: {blowout.corner: none}")


def test_keys_may_come_first_and_columns_left_unused_are_named(drive, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("car.yaml").write_text("scenario: {blowout.corner: none}")
    arguments = ["compare", "--fit", FRONT, REAR, "car.yaml", str(drive), "--column", "lateral_acceleration="]
    result = CliRunner().invoke(main, arguments)
    assert "Not used: Ay " in result.stdout
    assert campaign.load("results/car-fit.yaml").scenario[REAR] == pytest.approx(100_000, rel=0.005)


def test_a_fit_keeps_to_its_bounds_and_says_what_it_could_not_learn(drive):
    with pytest.warns(campaign.InputWarning) as warned:
        keys = fit(
            car(), read_recording(drive), {FRONT: ("70 kN/rad", "90 kN/rad"), "blowout.tau": None}
        ).keys
    assert keys[FRONT].value == pytest.approx(70_000, rel=1e-4)
    assert [str(warning.message).split()[1:4] for warning in warned] == [
        ["ended", "at", "its"],
        ["has", "no", "effect"],
    ]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (["tyre.model"], "cannot be fitted"),
        (["tyre.relaxation_length"], "give its bounds"),
        (["blowout.tau"], "blowout.tau has no effect on yaw_rate"),
        (["vehicle.mas"], "did you mean mass"),
        ({"vehicle.mass": (2000, 1000)}, "rising order"),
        ({"road.mu_split": (0, 0.9)}, "narrow them"),
    ],
)
def test_what_cannot_be_fitted(drive, keys, message):
    with pytest.raises(campaign.InputError, match=message):
        fit(car(), read_recording(drive), keys)


def test_the_magic_formula_has_no_stiffness_key_to_fit(drive):
    with pytest.raises(campaign.InputError, match=r"has no effect.*its own coefficients"):
        fit(car(**{"tyre.model": "magic_formula"}), read_recording(drive), [FRONT, "vehicle.mass"])


@pytest.mark.parametrize(("front", "rear"), [(0.7, 0.7), (0.7, 1.3), (1.3, 1.3)])
def test_a_fit_to_an_independent_multi_body_model_ends_within_3_percent(shared, front, rear):
    spec = campaign.load(Path(__file__).with_name("bmw.yaml"), set={FRONT: 64142 * front, REAR: 53407 * rear})
    fitted = fit(spec, read_recording(shared / "reference/commonroad/sine_100kmh_0.5Hz.csv"), [FRONT, REAR])
    assert fitted.after.errors["yaw_rate"].relative_rms < 0.03 < fitted.before.errors["yaw_rate"].relative_rms
