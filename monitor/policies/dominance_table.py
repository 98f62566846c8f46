"""The outcome of a study of feature dominance, as recordings keep it and the terminal shows it."""

import msgspec
import numpy as np


class Checkpoint(msgspec.Struct, frozen=True):
    file: str
    steps_trained: int | None
    mean_return: float
    mean_abs_shap: list[list[float]]  # outputs x features


class Dominance(msgspec.Struct, frozen=True):
    features: list[str]
    outputs: list[str]
    unit: str
    method: str
    episodes: int
    checkpoints: list[Checkpoint]  # in the order of training


def table_lines(study: Dominance) -> list[str]:
    lines = [f"Mean |SHAP| in {study.unit}, over {study.episodes} episodes of each checkpoint ({study.method})."]
    width = max(len(name) for name in ("checkpoint", *(checkpoint.file for checkpoint in study.checkpoints)))
    headings = ["steps", "return", *study.features]

    def line(name: str, cells: list[str], last: str) -> str:
        padded = (cell.rjust(max(len(heading), 8)) for cell, heading in zip(cells, headings, strict=True))
        return "  ".join(["", name.ljust(width), *padded, last])

    for index, output in enumerate(study.outputs):
        lines += ["", output, line("checkpoint", headings, "dominant")]
        for checkpoint in study.checkpoints:
            values = checkpoint.mean_abs_shap[index]
            steps = "" if checkpoint.steps_trained is None else str(checkpoint.steps_trained)
            cells = [steps, f"{checkpoint.mean_return:.1f}", *(f"{value:.3g}" for value in values)]
            lines.append(line(checkpoint.file, cells, study.features[np.argmax(values)] if any(values) else "none"))
    return lines
