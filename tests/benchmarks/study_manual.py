"""Run every command and program in the manual as it is written, each page in an empty folder with the files it names.

A command that opens the window runs off screen, and must still be up and silent when it is closed.
Give page names, such as `logs.md`, to run only those.
"""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from monitor.sources.udp import DEFAULT_HOST, DEFAULT_PORT
from tests.support import DATA, ROOT, wingsight

WINDOW_S = 12
WINDOW_COMMANDS = {"", "start", "run", "replay", "review", "compare", "watch", "listen"}
WITHOUT_WINDOW = {"--headless", "--json", "--export", "--fail-on"}
PUBLIC_FILES = {
    **dict.fromkeys(("flight.ulg", "a.ulg", "b.ulg"), "px4/log_52_2021-5-22-12-42-56.ulg"),
    "flight.bin": "ardupilot/sitl_plane_4.4.3.bin",
    "fight.acmi": "acmi/Scenario1.txt.acmi",
    "a2c_LunarLander-v2.zip": "policies/a2c_LunarLander-v2.zip",
    "checkpoints/first.zip": "policies/a2c_LunarLander-v2.zip",
    "checkpoints/second.zip": "policies/ppo_LunarLander-v2.zip",
}
SIMULATED_LOGS = {"flight.csv": "aileron-failure", "healthy1.csv": "mission", "healthy2.csv": "mission"}


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def learner_samples():
    """What the manual's online learner would send."""
    random = np.random.default_rng(0)
    first, bias, last = random.normal(size=(5, 3)), random.normal(size=5), random.normal(size=(1, 5))
    for step, inputs in enumerate(0.1 * random.normal(size=(400, 3))):
        weights, output = (
            np.concatenate((first.ravel(), bias, last.ravel())),
            20 * last @ np.tanh(first @ inputs + bias),
        )
        vectors = {"roll.input": inputs, "roll.weights": weights, "roll.output": output}
        yield {"time_s": step / 50} | {name: values.tolist() for name, values in vectors.items()}


def furnish(folder, text):
    for name, origin in PUBLIC_FILES.items():
        if name.split("/")[0] in text:
            (folder / name).parent.mkdir(exist_ok=True)
            shutil.copy(DATA / origin, folder / name)
    for seed, (name, scenario) in enumerate(SIMULATED_LOGS.items()):
        if name in text:
            wingsight("run", scenario, "--headless", "--seed", seed, "--out", folder / "made.arrows", "--force")
            wingsight("export", folder / "made.arrows", folder / name)
    if "roll.toml" in text:
        (folder / "roll.toml").write_text(next(block for block in blocks(text, "toml") if '"roll"' in block))
        rows = [{"time_s": [sample.pop("time_s")], **sample} for sample in learner_samples()]
        names = ["time_s", *(f"{name}[{at}]" for name in list(rows[0])[1:] for at in range(len(rows[0][name])))]
        table = [np.concatenate(list(row.values())) for row in rows]
        np.savetxt(folder / "roll.csv", table, delimiter=",", header=",".join(names), comments="")


def send_samples(listener):
    while "Listening" not in (line := listener.stderr.readline()) and line:
        pass
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as link:
        for sample in learner_samples():
            link.sendto(json.dumps(sample).encode(), (DEFAULT_HOST, DEFAULT_PORT))
            time.sleep(0.002)


def problem_with(words, folder):
    """None if it worked."""
    windowed = words[0] == "wingsight" and "".join(words[1:2]) in WINDOW_COMMANDS and not WITHOUT_WINDOW & set(words)
    with subprocess.Popen(words, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as process:
        if words[1:2] == ["listen"]:
            send_samples(process)
        try:
            errors = process.communicate(timeout=WINDOW_S if windowed else None)[1]
        except subprocess.TimeoutExpired:
            process.terminate()
            errors = process.communicate()[1]
            return errors if "Traceback" in errors else None
    return f"ended with {process.returncode}: {errors}" if process.returncode or windowed else None


def run_page(page, folder):
    text = page.read_text(encoding="utf-8").replace("\\\n", " ")
    furnish(folder, text)
    lines = re.findall(r"^(?:wingsight|dask)\b.*", text, re.MULTILINE)
    commands = {line: shlex.split(line, comments=True) for line in lines}
    programs = [program for program in blocks(text, "python") if program.startswith("import")]
    commands |= {f"python: {program.splitlines()[0]}": [sys.executable, "-c", program] for program in programs}
    servers, failures = [], 0
    try:
        for line, words in commands.items():
            if words[-1] == "&":
                servers.append(subprocess.Popen(words[:-1], cwd=folder, stderr=subprocess.DEVNULL))
                continue
            problem = problem_with(words, folder)
            failures += problem is not None
            print(f"{'FAILED' if problem else 'ok':<7}{page.name}: {line[:100]}", problem or "", flush=True)
    finally:
        for server in reversed(servers):
            server.terminate()
            server.wait()
    return failures


def main():
    pages = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    failures = 0
    for page in (page for page in pages if page.name in sys.argv[1:] or not sys.argv[1:]):
        with tempfile.TemporaryDirectory() as folder:
            os.environ.update(
                PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
                QT_QPA_PLATFORM="offscreen",
                XDG_DATA_HOME=f"{folder}/data",
                XDG_CONFIG_HOME=f"{folder}/config",
            )
            failures += run_page(page, Path(folder))
    sys.exit(f"{failures} did not work." if failures else 0)


if __name__ == "__main__":
    main()
