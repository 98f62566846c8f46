"""The whole `campaign` command on two cores against one, by the wall clock. It needs an otherwise idle machine."""

import time

from tests.benchmarks.measure import report
from tests.support import wingsight_json

RUNS = 200


def timed(runs, jobs):
    started = time.perf_counter()
    result = wingsight_json("campaign", "aileron-failure", "--runs", runs, "--jobs", jobs, timeout=1800)
    return time.perf_counter() - started, result


def main():
    timed(1, jobs=1)  # compiles the kernels
    (one_s, on_one), (two_s, on_two) = timed(RUNS, jobs=1), timed(RUNS, jobs=2)
    assert on_one == on_two
    report(f"campaign of {RUNS} flights: two cores against one", one_s / two_s, "x", ">=", 1.7)
    report("  flights a second on two cores", RUNS / two_s, "1/s")


if __name__ == "__main__":
    main()
