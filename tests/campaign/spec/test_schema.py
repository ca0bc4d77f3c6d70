from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from campaign.spec import bundled
from campaign.spec.schema import json_schema

VALIDATOR = Draft202012Validator(json_schema())


@pytest.mark.parametrize(
    "path", [Path(__file__).with_name("everything.yaml"), *bundled().values()], ids=lambda p: p.stem
)
def test_real_specs_pass(path):
    VALIDATOR.validate(YAML(typ="safe", pure=True).load(path))


@pytest.mark.parametrize(
    ("spec", "valid"),
    [
        ({"scenario": {"tyre": {"front.slip_stiffness": "60 kN"}, "blowout.corner": "Front left"}}, True),
        ({"grid": {"controller": {"custom.gains": {"kp": [1, 2]}}, "controller.custom.gains.kd": [1]}}, True),
        (
            {
                "extends": "car.yaml",
                "random.samples": 3,
                "scenario": {"driver.brake": 0, "road.radius": None},
            },
            True,
        ),
        ({"gird": {}}, False),
        ({"scenario": {"blowout": {"tua": 1}}}, False),
        ({"scenario": {"speed": 120}}, False),
        ({"scenario": {"vehicle.mass": -1}}, False),
        ({"scenario": {"tyre.model": "dugof"}}, False),
        ({"grid": {"road.mu": 1}}, False),
        ({"random": {"vary": {"road.mu": {"normal": {"mean": 1}}}}}, False),
        ({"cases": {"a": {"mass": 1}}}, False),
    ],
)
def test_it_tells_good_from_bad(spec, valid):
    assert VALIDATOR.is_valid(spec) == valid
