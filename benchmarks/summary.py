"""Time and memory of `campaign summary` on a large result.

The result is a small real campaign with its samples repeated and jittered, which is far quicker to make.

python benchmarks/summary.py [--runs 10000000]
"""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import netCDF4
import numpy as np

SAMPLES = 100
SPEC = """
scenario: {duration: 5 s}
grid:
  blowout.corner: [FL, RR]
  speed: {from: 60 km/h, to: 140 km/h, count: 5}
  solver.step: [2 ms, 4 ms]
random: {samples: 100, vary: {blowout.rolling_resistance_factor: {uniform: [5, 30]}}}
events: {early: lane_departure_time < 1.5 s}
"""
CELLS = 20


def campaign(*arguments: object) -> tuple[float, float]:
    """Seconds of CPU, and peak megabytes."""
    process = subprocess.Popen(
        [sys.executable, "-m", "runner", *map(str, arguments)], stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"campaign {arguments[0]} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def enlarge(small: Path, large: Path, repeats: int) -> None:
    rng = np.random.default_rng(0)
    with netCDF4.Dataset(small) as source, netCDF4.Dataset(large, "w") as target:
        source.set_auto_mask(False)
        target.setncatts(source.__dict__)
        for name, dim in source.dimensions.items():
            target.createDimension(name, len(dim) * (repeats if name == "sample" else 1))
        for name, variable in source.variables.items():
            attrs, values, storage = variable.__dict__, variable[:], {}
            if "sample" in variable.dimensions:
                values = np.arange(SAMPLES * repeats) if name == "sample" else np.tile(values, repeats)
                if attrs["units"] != "1" and name != "end_time":
                    values = values * rng.normal(1, 1e-3, values.shape)
                storage = {
                    "chunksizes": (*[1] * (values.ndim - 1), min(values.shape[-1], 1 << 17)),
                    "fletcher32": True,
                }
            fill = attrs.pop("_FillValue", None)
            copy = target.createVariable(
                name, variable.dtype, variable.dimensions, fill_value=fill, **storage
            )
            copy.setncatts(attrs)
            copy.set_var_chunk_cache(size=1 << 20)
            copy[:] = values


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10_000_000)
    repeats = max(1, parser.parse_args().runs // (CELLS * SAMPLES))
    with tempfile.TemporaryDirectory() as folder:
        spec, small, large = (Path(folder, name) for name in ("spec.yaml", "small.nc", "large.nc"))
        spec.write_text(SPEC)
        campaign("run", spec, "-o", small)
        # Apart, because a child process inherits its parent's peak memory.
        with ProcessPoolExecutor(1) as pool:
            pool.submit(enlarge, small, large, repeats).result()
        print(f"{CELLS * SAMPLES * repeats:,} runs, {large.stat().st_size / 1e6:,.0f} MB")
        for options in ([], ["--by", "speed", "--compare", "blowout.corner"]):
            seconds, megabytes = campaign("summary", large, *options)
            print(
                f"{' '.join(['summary', *options]):45}{seconds:6.1f} s of CPU{megabytes:6.0f} MB", flush=True
            )


if __name__ == "__main__":
    main()
