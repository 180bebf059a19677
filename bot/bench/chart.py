"""Draw accuracy against time."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from bot.bench.figures import add_up
from bot.bench.problem import BASE
from bot.bench.report import by_suite, labels
from bot.bench.rows import Run, Setup
from bot.bench.stats import interval
from bot.errors import StubwrightError
from bot.report.escape import printable, shorten

_FORMATS = (".svg", ".png", ".pdf")
_MARKERS = "osD^vPX*<>h"
_STYLE: Any = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "stubwright"}


def draw(runs: Mapping[Setup, Run], file: Path) -> None:
    """A panel for each suite, and in it a point for each run."""
    if file.suffix.lower() not in _FORMATS:
        raise StubwrightError(f"Cannot draw {file}. End its name in {', '.join(_FORMATS)}.")
    try:
        from matplotlib import rc_context
        from matplotlib.figure import Figure
    except ImportError:
        raise StubwrightError(
            "The chart needs matplotlib. Install it, or Stubwright with the extra `chart`."
        ) from None
    suites = by_suite(runs)
    with rc_context(_STYLE):
        figure = Figure(figsize=(8, 4 * len(suites)), layout="constrained")
        for number, (suite, own) in enumerate(suites.items(), 1):
            _panel(figure.add_subplot(len(suites), 1, number), suite, own)
        try:
            figure.savefig(file, metadata={"Date": None} if file.suffix == ".svg" else None)
        except OSError as error:
            raise StubwrightError(f"Cannot write {file}: {error.strerror}. Check it.") from None


def _panel(axes: Any, suite: str, runs: Mapping[Setup, Run]) -> None:
    longest = 1.0
    for index, (label, run) in enumerate(zip(labels(runs), runs.values(), strict=True)):
        figures = add_up(run.values())
        part, whole = figures.pass_at_1[BASE]
        low, high = interval(part, whole)
        share = part / whole
        axes.errorbar(
            figures.seconds,
            100 * share,
            yerr=[[100 * max(share - low, 0)], [100 * max(high - share, 0)]],
            fmt=_MARKERS[index % len(_MARKERS)],
            capsize=3,
            clip_on=False,
            label=shorten(printable(label), 60),
        )
        longest = max(longest, figures.seconds)
    axes.set(title=shorten(printable(suite), 60), xlim=(0, longest * 1.1), ylim=(0, 100))
    axes.set(xlabel="Mean seconds for a task", ylabel="pass@1 in %, with its 95% interval")
    axes.grid(alpha=0.3)
    axes.legend(loc="upper left", bbox_to_anchor=(1.01, 1), frameon=False)
