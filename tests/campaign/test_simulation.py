import netCDF4
import numpy as np
import pytest
import xarray as xr

import campaign


def test_the_time_series_agrees_with_its_own_metrics():
    run = campaign.simulate({"speed": "120 km/h", "blowout": {"corner": "front left"}})
    assert (run.time[0], run.time[-1], run.yaw_rate.units) == (0, 8, "deg/s")
    assert float(abs(run.yaw_rate).max()) == pytest.approx(float(run.peak_yaw_rate), rel=1e-9)
    assert float(run.lane_margin.interp(time=2 + run.lane_departure_time)) == pytest.approx(0, abs=1e-6)
    np.testing.assert_allclose(run.vertical_load.sum("wheel"), 1500 * 9.81)
    assert float(run.deflation.sel(wheel="FL", time=2.03)) == pytest.approx(1 - np.exp(-1))
    assert all({"units", "long_name"} <= variable.attrs.keys() for variable in run.variables.values())


def test_it_ends_when_the_car_stops():
    run = campaign.simulate({"speed": "30 km/h", "driver.brake": "0.5 g"})
    assert float(run.time[-1]) == pytest.approx(2 + float(run.end_time), abs=0.001)
    assert np.isfinite(run.speed).all()


def test_a_run_with_no_steady_state_says_so():
    with pytest.warns(campaign.InputWarning, match="no_trim"):
        run = campaign.simulate({"road.lateral_acceleration": "0.4 g", "road.mu": 0.3})
    assert (run.status, run.time.size) == (1, 0)


def test_a_spec_of_one_run_can_be_a_file_or_a_dict(tmp_path):
    (tmp_path / "car.yaml").write_text("scenario: {duration: 2.5 s}")
    for spec in (tmp_path / "car.yaml", {"scenario": {"duration": 2.5}}):
        assert campaign.simulate(spec).time[-1] == 2.5


def test_a_spec_of_many_runs_is_refused():
    with pytest.raises(campaign.InputError, match="2 runs along road_mu"):
        campaign.simulate(campaign.load({"grid": {"road.mu": [0.5, 1]}}))


def test_it_saves_with_no_variable_length_strings(tmp_path):
    run = campaign.simulate({"duration": "2.1 s"})
    run.to_netcdf(tmp_path / "run.nc")
    with netCDF4.Dataset(tmp_path / "run.nc") as file:
        assert file["wheel"].dtype == "S1"
    assert xr.load_dataset(tmp_path / "run.nc").vertical_load.sel(wheel="RL")[0] == run.vertical_load[0, 2]
