"""What a check found."""

from dataclasses import dataclass
from enum import StrEnum


class Level(StrEnum):
    OK = "ok"
    NOTE = "note"
    WARNING = "warning"  # a run may fail, or have less evidence
    FAULT = "fault"  # a run would fail


@dataclass(frozen=True)
class Finding:
    subject: str
    level: Level
    text: str  # untrusted; for a warning or a fault, the cause and then the remedy

    def __str__(self) -> str:
        return f"{self.level:<9}{self.subject:<11}{' '.join(self.text.split())}"


def amount(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.0f} MB"
