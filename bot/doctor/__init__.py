"""`stubwright doctor`: whether a run would work here. Nothing is fetched, and no weights load."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from bot.doctor import machine, models, project
from bot.doctor.finding import Finding, Level
from bot.settings import Settings, is_url

__all__ = ["Finding", "Level", "examine"]


def examine(root: Path, targets: Sequence[str], settings: Settings) -> Iterator[Finding]:
    """Each finding as soon as it is made. `targets` are as for `intake.scan`."""
    specs = models.used_by(settings)
    stocks = [models.take_stock(spec, settings) for spec in specs]
    yield machine.processor(is_needed=not all(map(is_url, specs)))
    yield machine.memory(sum(stock.size for stock in stocks))
    yield (disk := machine.disk())
    yield (sandbox := machine.sandbox())
    yield from (stock.finding for stock in stocks)
    if Level.FAULT in (disk.level, sandbox.level):
        yield Finding("project", Level.NOTE, "Not checked: that needs the disk and the sandbox.")
    else:
        yield from project.examine(root, targets, settings)
