"""Every command by the wall clock, start-up included, on a usual input and on one ten times its size."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support import ROOT

# {name} is the size's own file stem; the other fields are its amounts.
COMMANDS = (
    "--help",
    "run aileron-failure --headless --seed 901 --set duration_s={seconds} --out {name}.arrows --force",
    "check {name}.arrows",
    "explain {name}.arrows --json",
    "report {name}.arrows {name}.html --force",
    *(f"export {{name}}.arrows {{name}}.{ending} --force" for ending in ("csv", "parquet", "mcap", "acmi", "npz")),
    "check {name}.csv",
    "check {name}.parquet",
    "map {name}.csv {name}.toml --force",
    "replay {name}.arrows",
    "run combat-misaligned --headless --seed 901 --set duration_s={combat_s} --out {name}-combat.arrows --force",
    "review {name}-combat.arrows --json",
    "campaign aileron-failure --runs {runs} --seed {seed} --json",
    "watch policy.zip --env Pendulum-v1 --headless --episodes {episodes}",
    "train --set updates={updates} --out agent.npz --force",
)
SIZES = {
    "usual": {"seconds": 270, "combat_s": 120, "runs": 10, "episodes": 1, "updates": 1000},
    "tenfold": {"seconds": 2700, "combat_s": 1200, "runs": 100, "episodes": 10, "updates": 10_000},
}
ONE_SIZE = ("train-flight --out agents.json --force", "compare --json")
MAKE_POLICY = "from stable_baselines3 import PPO; PPO('MlpPolicy', 'Pendulum-v1', seed=0).save('policy.zip')"
FIRST_STARTS = ("aileron-failure", "combat-misaligned")


def timed(arguments, folder, **settings):
    """Wall seconds, and peak resident megabytes with mapped files."""
    environment = os.environ | {"PYTHONPATH": str(ROOT), "XDG_DATA_HOME": str(folder)} | settings
    environment |= dict.fromkeys(("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"), "")  # speed_window times the window
    command = [sys.executable, "-m", "monitor", *arguments.split()]
    started = time.perf_counter()
    process = subprocess.Popen(
        command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"wingsight {arguments} exited with {process.returncode}")
    return f"{time.perf_counter() - started:7.2f} s {usage.ru_maxrss / 1e3:6.0f} MB"


def main():
    with tempfile.TemporaryDirectory() as name:
        folder, seed = Path(name), time.time_ns() % 2**30  # new seeds, so that no campaign resumes
        subprocess.run([sys.executable, "-c", MAKE_POLICY], cwd=folder, check=True)
        print(f"{'':<52}{'usual':>19}{'ten times':>21}")
        for command in COMMANDS:
            timed(command.format(name="usual", seed=seed, **SIZES["usual"]), folder)  # compiles any kernels
            results = [
                timed(command.format(name=size, seed=seed + 1000 * index, **amounts), folder)
                for index, (size, amounts) in enumerate(SIZES.items(), 1)
            ]
            title = command.format(name="FILE", seed="", **SIZES["usual"]).split(" --")[0]
            print(f"{title:<52}{'  '.join(results)}", flush=True)
        for command in ONE_SIZE:
            timed(command, folder)
            print(f"{command.split(' --')[0]:<52}{timed(command, folder)}", flush=True)
        for scenario in FIRST_STARTS:
            figures = timed(f"run {scenario} --headless", folder, XDG_CACHE_HOME=str(folder / scenario))
            print(f"{f'run {scenario}, with no kernel cached':<52}{figures}", flush=True)


if __name__ == "__main__":
    main()
