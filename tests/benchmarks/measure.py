"""Timing and reporting for the benchmarks."""

import operator
import time

_COMPARISONS = {">=": operator.ge, "<=": operator.le, "<": operator.lt, ">": operator.gt, "==": operator.eq}


def best_time(function, repeats=5, clock=time.process_time):
    """The least time of a call, after one that warms up. CPU time by default, which a busy machine disturbs least."""
    function()
    times = []
    for _ in range(repeats):
        started = clock()
        function()
        times.append(clock() - started)
    return min(times)


def report(name, value, unit="", comparison=None, target=None):
    """Print a figure, beside its target where it has one: report("against shap", 31.2, "x", ">=", 20)."""
    line = f"{name:<72} {value:>10.4g} {unit:<6}"
    if comparison:
        line += f" target {comparison} {target:g}  {'met' if _COMPARISONS[comparison](value, target) else 'MISSED'}"
    print(line.rstrip(), flush=True)
