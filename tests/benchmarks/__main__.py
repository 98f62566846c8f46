"""Run every benchmark whose name starts with the given word, `speed` or `study`, each in a process of its own."""

import os
import subprocess
import sys
from pathlib import Path

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


def main():
    failed = []
    for path in sorted(Path(__file__).parent.glob(f"{sys.argv[1] if sys.argv[1:] else 'speed'}*.py")):
        print(f"\n== {path.stem}", flush=True)
        command = [sys.executable, "-m", f"tests.benchmarks.{path.stem}"]
        if subprocess.run(command, env=os.environ | ONE_THREAD, check=False).returncode:
            failed.append(path.stem)
    sys.exit(f"Did not finish: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
