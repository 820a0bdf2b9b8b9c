"""The colour key and its title. ChimeraX has one key, and one that the user made stays as it is."""

from collections.abc import Callable
from typing import Any

import numpy as np
from chimerax.color_key.model import get_model
from chimerax.label.label2d import Labels, find_label, label_create, session_labels

from melo_core import palette
from melo_core.session.viewer import Legend

# Our models are numbered from here, so that the user's next file gets the number that a script expects.
FIRST_MODEL_ID = 900
TITLE = "melo_key_title"
FONT_SIZE = 14
CORNER, HEIGHT, TITLE_GAP = (0.06, 0.065), 0.025, 0.008  # shares of the window, like the widths
GRADIENT_WIDTH, SWATCH_WIDTH = 0.42, 0.088


class Key:
    def __init__(self, session: Any) -> None:
        self._session = session
        self.legend: Legend | None = None
        self._watched: Any = None

    def show(self, legend: Legend | None) -> None:
        key = get_model(self._session, create=False)
        is_users = key is not None and not self._is_ours(key)
        if legend and is_users:
            self._session.logger.info("MELO left your colour key as it is; after 'key delete' it draws its own.")
        # ChimeraX cannot draw a key of one colour.
        if legend is None or is_users or len(legend.colors) < 2:
            self.legend = None
            self._remove_title()
            if key is not None and not is_users and key.id is not None:
                self._session.models.close([key])
            return
        key = key or self._new_key()
        if self.legend is None or _width(self.legend) != _width(legend):
            key.size = (_width(legend), key.size[1])
        self.legend = legend
        key.rgbas_and_labels = list(zip(map(tuple, _rgbas(legend).tolist()), _labels(legend), strict=True))
        key.color_treatment = key.CT_DISTINCT if legend.maximum is None else key.CT_BLENDED
        self.adopt(legend)

    def adopt(self, legend: Legend) -> None:
        """Take the key on show as ours, if it shows `legend`."""
        if (key := get_model(self._session, create=False)) is None:
            return
        self.legend = legend
        if key is not self._watched:
            self._watched = key
            key.triggers.add_handler("key changed", lambda *_: self._update_title(key))
        self._update_title(key)

    def capture(self) -> Callable[[], None]:
        legend = self.legend
        return lambda: self.show(legend)

    def remove_title_if_alone(self) -> None:
        key = get_model(self._session, create=False)
        if self.legend and (key is None or key.id is None):
            self.legend = None
            self._remove_title()

    def _remove_title(self) -> None:
        title = find_label(self._session, TITLE)
        if title is not None and title.drawing.id is not None:
            title.delete()

    def _is_ours(self, key: Any) -> bool:
        """Moving or restyling our key leaves it ours; other colours or labels make it the user's."""
        rgbas, labels = zip(*key.rgbas_and_labels, strict=True)
        return bool(self.legend and labels == _labels(self.legend) and np.allclose(rgbas, _rgbas(self.legend)))

    def _new_key(self) -> Any:
        self.legend = None
        key = get_model(self._session, add_created=False)
        key.pos, key.size, key.font_size, key.border_width = CORNER, (GRADIENT_WIDTH, HEIGHT), FONT_SIZE, 1
        self._session.models.add([key], minimum_id=FIRST_MODEL_ID, root_model=True)
        return key

    def _update_title(self, key: Any) -> None:
        """The title goes where the key goes, and leaves once the user has made the key theirs."""
        if not (self.legend and self._is_ours(key)):
            self.legend = None
            self._remove_title()
            return
        if session_labels(self._session) is None:
            self._session.models.add([Labels(self._session)], minimum_id=FIRST_MODEL_ID, root_model=True)
        title = find_label(self._session, TITLE) or label_create(self._session, TITLE)
        title.text, title.size = self.legend.title, key.font_size
        title.xpos, title.ypos = key.pos[0], key.pos[1] + key.size[1] + TITLE_GAP
        title.update_drawing()


def _rgbas(legend: Legend) -> np.ndarray:
    return np.column_stack([palette.channels(legend.colors) / 255, np.ones(len(legend.colors))])


def _labels(legend: Legend) -> tuple[str, ...]:
    """Every number of a gradient would not fit in a narrow window."""
    return tuple("" if legend.maximum and place % 2 else text for place, text in enumerate(legend.labels))


def _width(legend: Legend) -> float:
    return GRADIENT_WIDTH if legend.maximum is not None else max(GRADIENT_WIDTH, SWATCH_WIDTH * len(legend.colors))
