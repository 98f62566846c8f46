"""Save a plot, a panel or the whole window as PNG or SVG."""

from pathlib import Path

from PyQt6.QtCore import QBuffer, QPoint
from PyQt6.QtGui import QImage, QPainter
from PyQt6.QtSvg import QSvgGenerator
from PyQt6.QtWidgets import QFileDialog, QWidget

from monitor.errors import InputError
from monitor.paths import replacing
from monitor.ui.plots.time_canvas import TimeCanvas

_PNG_SCALE = 2


def ask_where_to_save(parent: QWidget, title: str, name: str, kinds: dict[str, str]) -> Path | None:
    """`kinds` names each ending. The dialog asks before it overwrites, and so sees the name with its ending."""
    filters = {f"{kind} (*{ending})": ending[1:] for ending, kind in kinds.items()}
    dialog = QFileDialog(parent.window(), title, name, ";;".join(filters))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(next(iter(filters.values())))
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(filters[chosen]))
    path = Path(dialog.selectedFiles()[0]) if dialog.exec() else None
    dialog.deleteLater()
    return path


def ask_to_save_image(widget: QWidget) -> str:
    """Returns a line for the operator."""
    path = ask_where_to_save(widget, "Save as an image", "plot", {".png": "PNG image", ".svg": "SVG drawing"})
    if path is None:
        return ""
    try:
        save_image(widget, path)
    except InputError as error:
        return str(error)
    return f"Saved {path}."


def save_image(widget: QWidget, path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg"):
        raise InputError(f"Cannot save {path.name}: an image's name ends in .png or .svg.")
    content = QBuffer()
    if path.suffix.lower() == ".svg":
        drawing = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the Tiny profile cannot clip
        drawing.setOutputDevice(content)
        drawing.setSize(widget.size())
        drawing.setViewBox(widget.rect())
        drawing.setResolution(widget.logicalDpiY())
        _render(widget, drawing)
    else:
        image = QImage(widget.size() * _PNG_SCALE, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(_PNG_SCALE)
        _render(widget, image)
        image.save(content, "PNG")
    with replacing(path) as scratch:
        scratch.write_bytes(content.data().data())


def _render(widget: QWidget, device: QImage | QSvgGenerator) -> None:
    """A plot taken out of its stack needs the time axis that it shares there."""
    borrows_axis = isinstance(widget, TimeCanvas) and not widget.shows_time
    if isinstance(widget, TimeCanvas):
        widget.shows_time = True
    with QPainter(device) as painter:
        QWidget.render(widget, painter, QPoint())
    if isinstance(widget, TimeCanvas):
        widget.shows_time = not borrows_axis
