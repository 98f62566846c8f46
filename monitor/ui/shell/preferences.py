"""What the window remembers between starts: its theme, size, layouts and recent files."""

import platformdirs
from PyQt6.QtCore import QSettings

FORMAT_VERSION = 1


def preferences() -> QSettings:
    """Each format version has a file of its own, so no release reads or spoils another's."""
    path = platformdirs.user_config_path("wingsight", appauthor=False) / f"window-{FORMAT_VERSION}.ini"
    return QSettings(str(path), QSettings.Format.IniFormat)
