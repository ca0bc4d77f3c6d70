"""Time and peak memory of `campaign report` on a large result, and the size of its page.

    python benchmarks/report.py [--runs 10000000] [--layout sampled] [--keep FOLDER]

The limits at 10 million runs are a minute, 1 GB and 5 MB. The runs are real but short and coarse, since a
report's cost depends on how many there are. The result takes about 190 bytes of disk for each.
"""

import argparse
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

CAMPAIGN = [sys.executable, "-m", "runner"]
SCENARIO = {"duration": "2.4 s", "blowout.time": "0 s", "road.lateral_acceleration": "0.3 g"}
COMMON = {"blowout.corner": ["FL", "FR", "RL", "RR"], "tyre.model": ["dugoff", "unitire"]}
LIMITS = {"seconds": 60, "memory [MB]": 1000, "page [MB]": 5}


def sampled(runs: int) -> dict:
    """A few cells of many samples."""
    grid = COMMON | {"speed": {"from": "60 km/h", "to": "140 km/h", "count": 5}}
    vary = {
        "blowout.rolling_resistance_factor": {"uniform": [2, 30]},
        "blowout.cornering_stiffness_loss": {"uniform": [0.3, 0.9]},
        "blowout.tau": {"uniform": ["20 ms", "100 ms"]},
        "road.mu": {"uniform": [0.5, 1.0]},
    }
    return {
        "scenario": SCENARIO,
        "grid": grid | {"solver.step": ["40 ms", "20 ms"]},
        "random": {"samples": math.ceil(runs / 80), "vary": vary},
    }


def grid(runs: int) -> dict:
    """A cell for every run."""
    count = max(2, math.ceil((runs / 8) ** (1 / 3)))
    axes = {
        "speed": {"from": "60 km/h", "to": "140 km/h", "count": count},
        "blowout.cornering_stiffness_loss": {"from": 0.3, "to": 0.9, "count": count},
        "road.mu": {"from": 0.5, "to": 1.0, "count": count},
    }
    return {"scenario": SCENARIO | {"solver.step": "40 ms"}, "grid": axes | COMMON}


def measure(result: Path) -> dict[str, float]:
    began = time.perf_counter()
    process = subprocess.Popen([*CAMPAIGN, "report", result], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("campaign report failed")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    values = (time.perf_counter() - began, peak / 1e6, result.with_suffix(".html").stat().st_size / 1e6)
    return dict(zip(LIMITS, values, strict=True)) | {"CPU seconds": usage.ru_utime + usage.ru_stime}


def main() -> None:
    layouts = {"sampled": sampled, "grid": grid}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--runs", type=int, default=10_000_000)
    parser.add_argument("--layout", choices=layouts, action="append", help="default: both")
    parser.add_argument("--workers", type=int)
    parser.add_argument("--keep", type=Path, help="a folder in which results are kept, and used again")
    options = parser.parse_args()
    missed = False
    for name in options.layout or layouts:
        with tempfile.TemporaryDirectory() as folder:
            spec = {"name": name, "events": {"early": "lane_departure_time < 1.3 s"}} | layouts[name](
                options.runs
            )
            result = (options.keep or Path(folder)) / f"{name}-{options.runs}.nc"
            source = Path(folder) / "spec.yaml"
            source.write_text(json.dumps(spec))
            # In a process of its own: a child's peak memory starts from its parent's.
            workers = [f"--workers={options.workers}"] if options.workers else []
            subprocess.run([*CAMPAIGN, "run", source, "-o", result, *workers], check=True)
            found = measure(result)
        print(f"{name}: " + ", ".join(f"{key} {value:.3g}" for key, value in found.items()))
        missed |= any(found[key] >= limit for key, limit in LIMITS.items())
    sys.exit(missed)


if __name__ == "__main__":
    main()
