"""Tell Stubwright's own test files and cases from people's."""

import re

MARKER = re.compile(rb"(?m)^# stubwright-tests (\d+): (.+?)\s*$")
LABEL = re.compile(r"(?:example[-_](docstring|issue|comment|tests)|(predicted|recorded))[-_]\d+$")


def tested_key(data: bytes) -> str | None:
    """The `Task.key` that a file was written for, or None for a person's file."""
    marker = MARKER.search(data[:2000])
    return marker[2].decode(errors="replace") if marker else None


def label_in(test_id: str) -> str | None:
    """The case label at the end of a pytest id."""
    found = LABEL.search(test_id.removesuffix("]"))
    return found[0].replace("_", "-") if found else None
