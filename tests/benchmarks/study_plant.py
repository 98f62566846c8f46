"""The Citation against a 3-2-1-1 manoeuvre of TU Delft's Simulink model, from the public data or a given CSV."""

import math
import sys

import numpy as np

from monitor.sources.flight.citation import airframe
from sim.air import Gust
from sim.citation import advance, evaluate, trim
from tests.benchmarks.measure import report
from tests.support import DATA

CALM = Gust(0.0, 0.0, 0.0, 0.0)


def errors(path):
    """RMS error over range, flying the file's deflections open loop from its first state, with the thrust of trim."""
    log = np.genfromtxt(path, delimiter=",", names=True)
    frame, start = airframe(), log[0]
    body, controls = trim(frame, 2000.0, start["airspeed_m_s"])
    u, w = (start["airspeed_m_s"] * part(math.radians(start["alpha_deg"])) for part in (math.cos, math.sin))
    body = body._replace(u=u, w=w, theta=math.radians(start["theta_deg"]))
    flown = []
    for row in log:
        controls = controls._replace(**{name: math.radians(row[f"{name}_deg"]) for name in controls._fields[:3]})
        _, air = evaluate(frame, body, controls, CALM)
        flown.append((*np.degrees([body.p, body.q, body.r, air.alpha, air.beta, body.phi, body.theta]), air.airspeed))
        body = advance(frame, body, controls, CALM, log["time_s"][1] - log["time_s"][0])
    names = ("p_deg_s", "q_deg_s", "r_deg_s", "alpha_deg", "beta_deg", "phi_deg", "theta_deg", "airspeed_m_s")
    return {
        name: np.sqrt(np.mean((ours - log[name]) ** 2)) / np.ptp(log[name])
        for name, ours in zip(names, np.transpose(flown), strict=True)
    }


def main():
    for name, error in errors(sys.argv[1] if sys.argv[1:] else DATA / "citation" / "simulink_3211.csv").items():
        report(f"{name}: RMS error over range", 100 * error, "%")


if __name__ == "__main__":
    main()
