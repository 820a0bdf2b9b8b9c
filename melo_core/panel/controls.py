"""The controls for the results as a whole, and for the 3D view and what is made of it."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from qtpy.QtCore import Qt, Signal
from qtpy.QtWidgets import QDialog, QFileDialog, QMenu, QSizePolicy, QWidget

from ..coloring import Coloring, Legend
from ..model.ranges import ranges_text
from ..model.terms import TERMS
from ..model.tracks import COLORINGS
from ..session.commands import COMMANDS, GHOSTS, Action
from ..session.outputs import default_folder
from ..session.state import NamedResult, Session
from .summary import subject_of
from .widgets import ScaleBox, add_entry, button, column, narrow_combo, row, tooltip

MOST_SEGMENT_CHOICES = 12
MORPH_FRAMES = (10, 20, 30, 60, 120)
NARROWEST_BUTTON = 56  # pixels, so that a large font does not widen the dock
MORPH_FILES = {"Animation (*.gif)": ".gif", "Models in PDB format (*.pdb)": ".pdb", "Models in mmCIF (*.cif)": ".cif"}
FIGURE_FILES = {"Picture (*.png)": ".png"}


def _help(command: str) -> str:
    summary = COMMANDS[command].summary
    return f"{summary[0].upper()}{summary[1:]}. {COMMANDS[command].description}"


class _Controls(QWidget):
    requested = Signal(object)  # an Action

    def __init__(self) -> None:
        super().__init__()
        self._session = Session()

    def _asks(self, command: str, *arguments: object, **options: object) -> Callable[[], None]:
        return partial(self.requested.emit, Action(command, arguments, options))

    def _menu(self, fill: Callable[[QMenu, NamedResult], None]) -> QMenu:
        """A menu that is filled as it opens, so it is never out of date."""
        menu = QMenu(self)
        menu.aboutToShow.connect(menu.clear)
        menu.aboutToShow.connect(lambda: fill(menu, self._session.shown) if self._session.shown else None)
        return menu


class ResultBar(_Controls):
    """Names the result on show, and switches to another."""

    def __init__(self) -> None:
        super().__init__()
        self.picker = narrow_combo()
        self.new_button = button("New…", "Compare other structures, or with other options")
        self.new_button.setCheckable(True)
        self.reset_button = button("Reset", _help("reset"), self._asks("reset"), self._menu(self._fill_reset))
        row(self, self.picker, self.new_button, self.reset_button)
        self.picker.activated.connect(lambda index: self._asks("show", self.picker.itemData(index))())

    def follow(self, session: Session) -> None:
        self._session = session
        subjects = [subject_of(named) for named in session.results]
        self.picker.clear()
        for named, subject in zip(session.results, subjects, strict=True):
            self.picker.addItem(f"{named.name}: {subject}" if subjects.count(subject) > 1 else subject, named.name)
        self.picker.setCurrentIndex(self.picker.findData(session.shown_name))
        self.picker.setToolTip(tooltip(f"{self.picker.currentText()}\nIts name in commands is {session.shown_name}."))

    def _fill_reset(self, menu: QMenu, named: NamedResult) -> None:
        add_entry(menu, "Reset, and move the structures back", self._asks("reset", position=True))
        add_entry(menu, "Remove this result", self._asks("reset", named.name))


class SceneControls(_Controls):
    """Colour, ghost, axes and the part held still; morph, figure and saving."""

    def __init__(self) -> None:
        super().__init__()
        self._choices: list[Coloring] = []
        self.by, self.scale = narrow_combo(), ScaleBox("The value at the end of the colour scale in 3D")
        self.view_button = button(
            "View ", "Ghost, axes, key, labels and direction of view", menu=self._menu(self._fill_view)
        )
        self.fit_button = button("Hold still ", TERMS["Core"], menu=self._menu(self._fill_fit))
        self.morph_button = button("Morph", _help("morph"), self._asks("morph"), self._menu(self._fill_morph))
        self.figure_button = button("Figure", _help("figure"), self._asks("figure"), self._menu(self._fill_figure))
        self.save_button = button("Save…", _help("save"), self._save)
        self._of_comparisons = (self.fit_button, self.morph_button, self.figure_button)
        buttons = (self.view_button, *self._of_comparisons, self.save_button)
        for each in buttons:
            each.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
            each.setMinimumWidth(NARROWEST_BUTTON)
        column(self, row(QWidget(), self.by, self.scale), row(QWidget(), *buttons))
        self.by.activated.connect(lambda index: self._color(self._choices[index], None))
        self.scale.chosen.connect(lambda maximum: self._color(self._choices[self.by.currentIndex()], maximum))

    def follow(self, session: Session, legend: Legend | None) -> None:
        self._session = session
        if (named := session.shown) is None:
            return
        current = Coloring(named.coloring.by, None, named.coloring.segment)
        choices = _colorings(named)
        if current not in choices:
            choices.insert(-1, current)
        if choices != self._choices:
            self._choices = choices
            self.by.clear()
            for index, choice in enumerate(choices):
                title = f"Shift relative to {choice.segment}" if choice.kind.needs == "segment" else choice.kind.title
                self.by.addItem(f"Colour: {title}")
                self.by.setItemData(index, tooltip(choice.kind.help), Qt.ItemDataRole.ToolTipRole)
        self.by.setCurrentIndex(choices.index(current))
        self.by.setToolTip(tooltip(current.kind.help))
        maximum = legend.maximum if legend and current.kind.scale else None
        self.scale.setVisible(maximum is not None)
        if maximum is not None:
            self.scale.show_value(maximum, named.coloring.maximum is None, current.kind.unit)
        for each in self._of_comparisons:
            each.setEnabled(named.comparison is not None or (each is self.figure_button and bool(named.clustered)))
        if named.comparison and named.comparison.groups:  # what is held still is part of the test
            self.fit_button.setEnabled(False)

    def _color(self, choice: Coloring, maximum: float | None) -> None:
        options = {"segment": choice.segment if choice.kind.needs == "segment" else None, "maximum": maximum}
        self._asks("color", choice.by, **{name: value for name, value in options.items() if value})()

    def _fill_view(self, menu: QMenu, named: NamedResult) -> None:
        has_key, has_labels, has_marks = self._session.shows_key, self._session.shows_labels, self._session.shows_marks
        if result := named.comparison:
            texts = {"second": f"{result.name_b} as a ghost", "first": f"{result.name_a} as a ghost"}
            for ghost in GHOSTS:
                add_entry(menu, texts.get(ghost, "Colour both"), self._asks("show", ghost=ghost), named.ghost == ghost)
            menu.addSeparator()
            add_entry(menu, "Axes and angles", self._asks("show", axes=not named.axes), named.axes)
            add_entry(menu, "Arrows and other marks", self._asks("show", marks=not has_marks), has_marks)
            add_entry(menu, "Labels", self._asks("show", labels=not has_labels), has_labels)
        add_entry(menu, "Colour key", self._asks("show", key=not has_key), has_key)
        menu.addSeparator()
        add_entry(menu, "Look along the hinge" if result else "Frame all", self._asks("show", view=True))
        if self._session.highlight:
            add_entry(menu, "End the highlight", self._asks("highlight"))

    def _fill_fit(self, menu: QMenu, named: NamedResult) -> None:
        if result := named.comparison:
            add_entry(menu, "The largest rigid part", self._asks("show", fit="auto"), not result.options.fit)
            for segment in result.segments[1:MOST_SEGMENT_CHOICES]:
                if segment.kind == "rigid":
                    # By its residues, since the segments are named anew around what is held.
                    add_entry(menu, segment.name, self._asks("show", fit=ranges_text(result, segment.indices, "+")))
            if (highlight := self._session.highlight) and len(highlight.first):
                text = ranges_text(result, highlight.first, "+")
                add_entry(menu, "The highlighted residues", self._asks("show", fit=text))

    def _fill_morph(self, menu: QMenu, named: NamedResult) -> None:
        playing = (named.morph_frames,) if named.morph else ()
        for frames in sorted({*MORPH_FRAMES, *playing}):
            add_entry(menu, f"{frames} frames", self._asks("morph", frames), frames in playing)
        menu.addSeparator()
        add_entry(menu, "Save as an animation or as models…", lambda: self._write("morph", MORPH_FILES, *playing))

    def _fill_figure(self, menu: QMenu, named: NamedResult) -> None:
        add_entry(menu, "Render at 300 dpi…", lambda: self._write("figure", FIGURE_FILES))

    def _write(self, command: str, suffixes: dict[str, str], *arguments: object) -> None:
        dialog = QFileDialog(self, f"Save the {command}", command, ";;".join(suffixes))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        # The dialog adds the suffix itself, so that it asks before the file of that name is replaced.
        dialog.setDefaultSuffix(next(iter(suffixes.values())))
        dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(suffixes[chosen]))
        if dialog.exec():
            self._asks(command, *arguments, file=str(Path(dialog.selectedFiles()[0])))()

    def _save(self) -> None:
        assert self._session.shown
        dialog = _FolderDialog(
            self, "A folder for MELO's report, figures and tables", default_folder(self._session.shown)
        )
        if dialog.exec():
            self._asks("save", str(Path(dialog.selectedFiles()[0])))()


class _FolderDialog(QFileDialog):
    """Takes a folder that exists or a new one. Qt's own dialogs refuse the one, or merely enter the other."""

    def __init__(self, parent: QWidget, title: str, name: str) -> None:
        super().__init__(parent, title, str(Path.cwd()))
        self.setOptions(QFileDialog.Option.ShowDirsOnly | QFileDialog.Option.DontUseNativeDialog)
        self.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        self.selectFile(name)

    def accept(self) -> None:
        QDialog.accept(self)


def _colorings(named: NamedResult) -> list[Coloring]:
    """Those that the result can show, with the user's own colours last."""
    result, choices = named.comparison, []
    for name, kind in COLORINGS.items():
        if kind.needs == "segment" and result:
            choices += [Coloring(name, None, segment.name) for segment in result.segments[:MOST_SEGMENT_CHOICES]]
        elif named.offers(kind):
            choices.append(Coloring(name))
    return choices
