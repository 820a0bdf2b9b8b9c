"""Real PyMOL inside the test process, and ways to look at its scene."""

import numpy as np
import pytest
from PIL import Image

pymol = pytest.importorskip("pymol", reason="needs pymol-open-source")
melo_pymol = pytest.importorskip("melo_pymol")
cmd = pymol.cmd

IN_PYMOL = [pytest.mark.slow, pytest.mark.usefixtures("kinases")]
DIRECT = 0x40000000


def controller():
    return pymol._melo_instance.controller


def atoms(selection, expression):
    found = []
    cmd.iterate(selection, f"keep(({expression}))", space={"keep": found.append})
    return found


def residues(selection):
    return set(atoms(selection, "model, resv"))


def with_color(rgb):
    return {(name, number) for name, number, color in atoms("all", "model, resv, color") if color == DIRECT | rgb}


def colors(selection):
    """0xRRGGBB of each Cα."""
    return [color - DIRECT for color in atoms(f"({selection}) and name CA and polymer", "color")]


def transparencies(selection):
    return {round(value, 2) for value in atoms(f"({selection}) and name CA and polymer", "s.cartoon_transparency")}


def key_words():
    legend, _ = controller().viewer.scenery.overlay()
    return " ".join([legend.title, *legend.labels]) if legend else ""


def label_words():
    return " ".join(label.text for label in controller().viewer.scenery.overlay()[1])


def drawn_extent(name):
    """The corners of a graphics object where it is drawn, for which `get_extent` ignores its matrix."""
    matrix = np.reshape(cmd.get_object_ttt(name), (4, 4))
    return (np.array(cmd.get_extent(name)) + matrix[3, :3]) @ matrix[:3, :3].T + matrix[:3, 3]


def apart(first, second):
    """The RMSD of two selections where they are."""
    return float(np.sqrt(np.mean(np.sum((cmd.get_coords(first) - cmd.get_coords(second)) ** 2, axis=1))))


def on_screen(selection):
    """(n, 2) places in the view, from -1 to 1."""
    view, (width, height) = cmd.get_view(), cmd.get_viewport()
    seen = (cmd.get_coords(selection) - view[12:15]) @ np.reshape(view[:9], (3, 3)) + view[9:12]
    return seen[:, :2] / (-seen[:, 2:] * np.tan(np.radians(abs(view[17]) / 2))) * [height / width, 1]


def picture(path, **options):
    cmd.png(str(path), ray=1, quiet=1, **options)
    return np.array(Image.open(path).convert("RGBA"), dtype=int)


def scene():
    """What a user would see as changed."""
    return {
        "atoms": atoms("all", "model, ID, color, b, reps, s.cartoon_color, s.cartoon_transparency"),
        "places": cmd.get_coords("all").round(2).tolist(),
        "names": cmd.get_names("public"),
        "enabled": cmd.get_names("public", enabled_only=1),
        "view": cmd.get_view(),
        "settings": {name: cmd.get(name) for name in pymol.setting.get_name_list() if not name.startswith("session_")},
        "own settings": [cmd.get_object_settings(name) or [] for name in cmd.get_object_list()],
        "frames": cmd.count_frames(),
    }


def assert_restored(before):
    now = scene()
    assert np.array(now.pop("places")) == pytest.approx(np.array(before["places"]), abs=0.011)
    for part, value in now.items():
        assert value == before[part], part
