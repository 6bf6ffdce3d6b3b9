"""How results and progress look in a Jupyter notebook. All texts of users and files are escaped here."""

import base64
import io
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from html import escape
from typing import Any

SECONDS_BETWEEN_UPDATES = 0.2


def table(caption: str, head: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """The first column is aligned left, and the others as the notebook likes."""

    def row(tag: str, cells: Sequence[object]) -> str:
        first, *others = (escape(str(cell)) for cell in cells)
        rest = "".join(f"<{tag}>{text}</{tag}>" for text in others)
        return f'<tr><{tag} style="text-align: left">{first}</{tag}>{rest}</tr>'

    title = f"<caption>{escape(caption)}</caption>" if caption else ""
    body = "".join(row("td", cells) for cells in rows)
    return f"<table>{title}<thead>{row('th', head) if head else ''}</thead><tbody>{body}</tbody></table>"


def heading(text: str) -> str:
    return f"<p><b>{escape(text)}</b></p>"


def folded(summary: str, html: str) -> str:
    return f"<details><summary>{escape(summary)}</summary>{html}</details>"


def percent(part: float, whole: float) -> str:
    return f"{100 * part / whole:.4g}%" if whole else ""


def picture(description: str, draw: Callable[[Any], object]) -> str:
    """`draw` gets Matplotlib's axes. The figure does not enter pyplot, which would show it a second time."""
    from matplotlib.figure import Figure

    figure, image = Figure(figsize=(5.5, 3.5), layout="constrained"), io.BytesIO()
    draw(figure.add_subplot())
    figure.savefig(image, format="png", dpi=200)
    encoded = base64.b64encode(image.getvalue()).decode()
    return f'<img width="550" alt="{escape(description)}" src="data:image/png;base64,{encoded}">'


def is_in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


class ProgressBar:
    """Shows the progress of one call in a notebook, once that has lasted a while. It goes when the call ends."""

    def __init__(self, seconds_before: float = 1.0) -> None:
        self._next_update = time.monotonic() + seconds_before
        self._display: Any = None

    def show(self, stage: str, done: int, total: int) -> None:
        """With a `total` of 0, the bar only shows that work goes on."""
        if time.monotonic() < self._next_update or not is_in_notebook():
            return
        self._next_update = time.monotonic() + SECONDS_BETWEEN_UPDATES
        amount, text = (f' value="{done}" max="{total}"', f"{stage}, {done / total:.0%}") if total else ("", "working")
        self._put(f"<progress{amount}></progress> {escape(text)}")

    def close(self) -> None:
        if self._display is not None:
            self._put("")

    def _put(self, html: str) -> None:
        from IPython.display import display

        if self._display is None:
            self._display = display({"text/html": html}, raw=True, display_id=True)
        else:
            self._display.update({"text/html": html}, raw=True)
