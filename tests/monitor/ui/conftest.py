import pytest

from monitor.ui import theme
from monitor.ui.session import Session
from monitor.ui.shell.window import Window


@pytest.fixture
def show_panel(qtbot):
    """Shows one panel on a finished run. After moving `panel.session`, call its `tick(0)` to draw a frame."""

    def show(make, history, size=(640, 420), theme_name="dark"):
        theme.apply(theme_name)
        session = Session(history)
        panel = make(session)
        panel.session = session
        session.setParent(panel)
        qtbot.addWidget(panel)
        panel.resize(*size)
        with qtbot.waitExposed(panel):
            panel.show()
        session.tick(0)
        return panel

    return show


@pytest.fixture
def window(qtbot, tmp_path, monkeypatch):
    """The real window at 1366x768, with user folders of its own."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    window = Window()
    qtbot.addWidget(window)
    with qtbot.waitActive(window):
        window.show()
        window.activateWindow()
    return window
