"""The brief's charts, as SVG to put inside the page."""

import io
import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from typing import Any

from markupsafe import Markup
from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, StrMethodFormatter

from ioclake.sources.feeds import FEEDS

Row = dict[str, Any]

DAY_COLOURS = {"new": "#1f5fa8", "repeated": "#a9c6e8"}
STATUS_COLOURS = {"loaded": "#5fb3a1", "missing": "#d5dae1", "failed": "#c2362b"}

_INK, _FAINT, _RULE = "#1c2733", "#5d6b7a", "#e6eaef"
# In inches: about the size at which the page shows a chart, so that its text matches the page's.
_WIDE, _HALF = 11.0, 5.2
_MAX_LABEL = 52
_STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "text.color": _INK,
    "font.size": 10,
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.spines.bottom": False,
    "axes.axisbelow": True,
    "grid.color": _RULE,
    "xtick.bottom": False,
    "ytick.left": False,
    "xtick.labelcolor": _FAINT,
    "ytick.labelcolor": _FAINT,
    "svg.hashsalt": "ioclake",
}


def by_day(days: Sequence[Row]) -> Markup:
    """New indicators, with the repeated ones stacked on them."""
    with _chart(_WIDE, 2.6, (0.06, 0.11, 0.93, 0.86)) as axes:
        places = [row["day"].toordinal() for row in days]
        new, repeated = ([row[name] for row in days] for name in DAY_COLOURS)
        axes.bar(places, new, color=DAY_COLOURS["new"])
        axes.bar(places, repeated, bottom=new, color=DAY_COLOURS["repeated"])
        axes.set_ylim(0, max(map(sum, zip(new, repeated, strict=True))) * 1.06)
        axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
        axes.grid(axis="y")
        _calendar(axes, min(days[0]["day"], days[-1]["day"] - timedelta(days=13)), days[-1]["day"])
        return _svg(axes)


def coverage(days: Sequence[Row]) -> Markup:
    """A cell for each feed and day."""
    with _chart(_WIDE, 0.85, (0.06, 0.33, 0.93, 0.65)) as axes:
        axes.bar(
            [row["day"].toordinal() for row in days],
            0.8,
            bottom=[FEEDS.index(row["feed"]) - 0.4 for row in days],
            color=[STATUS_COLOURS[row["status"]] for row in days],
        )
        axes.set_yticks(range(len(FEEDS)), FEEDS)
        axes.set_ylim(len(FEEDS) - 0.5, -0.5)
        _calendar(axes, days[0]["day"], days[-1]["day"])
        return _svg(axes)


def ranking(rows: Sequence[Row], show: Callable[[str], str]) -> Markup:
    """A bar for each `label` and `count`, the first at the top."""
    bars = [(show(row["label"]), row["count"]) for row in rows]
    with _chart(_HALF, 0.36 * len(bars), (0, 0, 1, 1)) as axes:
        most = max(count for _, count in bars)
        # A label stands over its bar, so the layout does not depend on the reader's fonts.
        for place, (label, count) in enumerate(bars):
            axes.barh([place + 0.74] * 2, [most, count], 0.2, color=[_RULE, DAY_COLOURS["new"]])
            axes.text(0, place + 0.5, label if len(label) <= _MAX_LABEL else f"{label[: _MAX_LABEL - 1]}…")
            axes.text(most, place + 0.5, f"{count:,}", ha="right", color=_FAINT)
        axes.set(xlim=(0, most), ylim=(len(bars), 0), xticks=[], yticks=[])
        return _svg(axes)


@contextmanager
def _chart(width: float, height: float, box: tuple[float, float, float, float]) -> Iterator[Axes]:
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", r"Glyph \d+|Matplotlib currently does not support")
        yield Figure((width, height)).add_axes(box)


def _calendar(axes: Axes, first: date, last: date) -> None:
    span = (last - first).days
    ticks = [last - timedelta(days=back) for back in range(1, span + 1, 7 if span > 21 else 2)]
    axes.set_xticks([day.toordinal() for day in ticks], [f"{day.day} {day:%b}" for day in ticks])
    axes.set_xlim(first.toordinal() - 0.6, last.toordinal() + 0.6)


def _svg(axes: Axes) -> Markup:
    figure, file = axes.figure, io.StringIO()
    assert isinstance(figure, Figure)
    figure.savefig(file, format="svg", transparent=True, metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    root, _, body = file.getvalue().partition("<svg")[2].partition(">")
    # The page needs only the view box, and every chart numbers its groups alike.
    return Markup(f"<svg {re.findall(r'viewBox=[^a-z]+', root)[0]}>{re.sub(r'<g id=[^>]+>', '<g>', body)}")
