"""Save every view of the real window in both themes.

python -m tests.monitor.ui.screenshots SCENARIO_OR_FILE FOLDER [--at SECONDS]; QT_SCALE_FACTOR=2 gives 200 %.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

from PyQt6.QtTest import QTest
from PyQt6.QtWidgets import QApplication

from monitor.jobs import ReplayJob, scenario_job
from monitor.scenario import built_in_scenarios
from monitor.ui.background import Background
from monitor.ui.shell.window import Window


def wait_until(condition, timeout_s=180):
    deadline = time.monotonic() + timeout_s
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        QApplication.processEvents()
        time.sleep(0.002)


def settle(window):
    for _ in range(3):
        QTest.qWait(120)
        wait_until(lambda: not any(work.busy for work in window.findChildren(Background)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--at", type=float, help="where to put the cursor; by default, at the end")
    parser.add_argument("--set", action="append", default=[])
    parser.add_argument("--themes", default="dark,light")
    arguments = parser.parse_args()
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CONFIG_HOME"] = os.environ["XDG_DATA_HOME"] = folder
        application = QApplication([])
        window = Window()
        window.show()
        runs = arguments.what in built_in_scenarios() or arguments.what.endswith(".toml")
        window.opening_failed.connect(lambda job, error: exit(str(error)))
        window.open(scenario_job(arguments.what, arguments.set) if runs else ReplayJob(Path(arguments.what)))
        wait_until(lambda: window.session)
        window.session.set_speed(float("inf"))
        wait_until(lambda: not window.session.running)
        if arguments.at is not None:
            window.session.focus_on(arguments.at)
        arguments.folder.mkdir(parents=True, exist_ok=True)
        for name in arguments.themes.split(","):
            window.set_theme(name)
            for number, view in enumerate(window.console.views):
                window.show_view(number)
                settle(window)
                window.grab().save(str(arguments.folder / f"{view.lower()}-{name}.png"))
        window.close()
        application.quit()


if __name__ == "__main__":
    main()
