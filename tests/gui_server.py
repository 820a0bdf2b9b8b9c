"""Runs inside a viewer, and carries out the requests that gui.Driven leaves in a folder."""

import ast
import json
import os
import traceback
from pathlib import Path

from qtpy.QtCore import QTimer
from qtpy.QtWidgets import QApplication


class Mailbox:
    def __init__(self):
        self.folder = Path(os.environ["MELO_TEST_MAILBOX"])
        self.number = 1
        self.names = {"on_screen": self.on_screen}
        self.timer = QTimer(QApplication.instance())
        self.timer.timeout.connect(lambda: self.answer())
        self.timer.start(5)

    @staticmethod
    def on_screen(widget, point=None):
        """Screen coordinates of a point in a widget, by default its centre."""
        point = widget.rect().center() if point is None else point
        corner = widget.mapToGlobal(widget.rect().topLeft())
        return [corner.x() + int(point.x()), corner.y() + int(point.y())]

    def answer(self):
        request = self.folder / f"request{self.number}"
        if not request.exists():
            return
        number, self.number = self.number, self.number + 1
        try:
            outcome = json.dumps({"value": self.evaluate(request.read_text(encoding="utf-8"))}, default=repr)
        except BaseException:
            outcome = json.dumps({"error": traceback.format_exc()})
        (self.folder / "reply").write_text(outcome, encoding="utf-8")
        (self.folder / "reply").rename(self.folder / f"answer{number}")

    def evaluate(self, code):
        tree = ast.parse(code)
        last = (
            tree.body.pop().value if isinstance(tree.body[-1], ast.Expr) else ast.Constant(None, lineno=1, col_offset=0)
        )
        exec(compile(tree, "<request>", "exec"), self.names)
        return eval(compile(ast.Expression(last), "<request>", "eval"), self.names)


Mailbox()
