"""Split a bug report into code to run and words to compare with what it does."""

from bot.intake.report.reader import read_report, scaffolding

__all__ = ["read_report", "scaffolding"]
