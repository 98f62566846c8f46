"""The one error that is shown to users as a message, without a traceback."""

import importlib
from types import ModuleType


class InputError(Exception):
    """Something the user gave or can change is wrong. The text names the cause and, where it can, the fix."""


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say which command installs it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f'This needs {error.name}, which is not installed. In the Wingsight folder, run: pip install ".[{extra}]"'
        ) from error
