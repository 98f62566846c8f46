import pytest
from PyQt6.QtCore import QTimer
from PyQt6.QtWidgets import QApplication

from monitor.sources.logs import ChoiceNeeded, LogOptions, open_log
from monitor.sources.logs.mapping import Entry, save_map
from monitor.sources.logs.options import Aircraft
from monitor.ui import theme
from monitor.ui.logs import AircraftDialog, MappingDialog, ask

ASKING = LogOptions(interactive=True)


@pytest.fixture
def question(qapp, tmp_path):
    theme.apply("dark")
    (path := tmp_path / "log.csv").write_text("Timestamp,gyro_x,IAS [kt]\n0,1,100\n20,1,100\n")
    with pytest.raises(ChoiceNeeded) as raised:
        open_log(path, ASKING)
    return raised.value


def choose_units(dialog):
    for quantity, unit in (("time", "ms"), ("p", "rad_s")):
        dialog.rows[quantity].unit.setCurrentIndex(dialog.rows[quantity].unit.findData(unit))


def test_the_log_opens_only_once_every_unit_is_chosen(qtbot, question):
    qtbot.addWidget(dialog := MappingDialog(None, question))
    assert dialog.mapping() == {"time": Entry("Timestamp"), "p": Entry("gyro_x"), "airspeed": Entry("IAS [kt]", "kt")}
    assert not dialog.open_button.isEnabled()
    choose_units(dialog)
    assert dialog.open_button.isEnabled()
    assert dialog.rows["p"].values.text() == "57.3 to 57.3 deg/s"


def test_the_answer_opens_the_log_without_asking_again(question):
    def answer():
        dialog = QApplication.activeModalWidget()
        choose_units(dialog)
        dialog.rows["p"].reverse.setChecked(True)
        dialog.open_button.click()

    QTimer.singleShot(0, answer)
    options = ask(None, question.path, ASKING, question)
    assert open_log(question.path, options).read(9)["p_deg_s"][0] == pytest.approx(-57.29578)
    QTimer.singleShot(0, lambda: QApplication.activeModalWidget().reject())
    assert ask(None, question.path, ASKING, question) is None


def test_a_loaded_map_keeps_its_scale_and_offset(qtbot, question, tmp_path):
    mapping = {"time": Entry("Timestamp", "ms"), "aileron": Entry("gyro_x", "norm", -0.002, -1500)}
    save_map(tmp_path / "map.toml", mapping)
    qtbot.addWidget(dialog := MappingDialog(None, question))
    dialog.load(tmp_path / "map.toml")
    assert dialog.mapping() == mapping


def test_the_picker_proposes_opponents_and_refuses_an_impossible_pair(qtbot, tmp_path):
    sides = (("r1", "Red", 20), ("b1", "Blue", 0), ("b2", "Blue", 0), ("r2", "Red", 5))
    aircraft = [Aircraft(id_, id_, side, start, start + 10) for id_, side, start in sides]
    qtbot.addWidget(dialog := AircraftDialog(None, tmp_path, aircraft))
    assert dialog.pair() == ("b1", "r2")
    for row, possible in ((0, False), (1, False), (4, True)):
        dialog.opponent.setCurrentRow(row)
        assert dialog.open_button.isEnabled() == possible
    assert dialog.pair() == ("b1", "b1")
