"""A doctest's output as a check on text, under the options ELLIPSIS and NORMALIZE_WHITESPACE."""

import re

from bot.intake.examples.results import Mood, Result


def text_check(actual: str, output: str, doctest: str) -> tuple[str, Result]:
    """The call and result that hold when the text that `actual` gives fits `output`.

    Without its option `...` is unreadable: pytest takes it for any text, and doctest for dots.
    """
    shown = output.replace("<BLANKLINE>", "")
    if re.search(r"doctest:.*\+NORMALIZE_WHITESPACE", doctest):
        actual, shown = f'" ".join({actual}.split())', " ".join(shown.split())
    if "..." not in shown:
        return actual, Result(Mood.REPORTED, repr(shown))
    if not (re.search(r"doctest:.*\+ELLIPSIS", doctest) and shown.replace("...", "").strip()):
        return actual, Result(Mood.REPORTED)
    first, *rest = shown.split("...")
    if rest == [""]:
        return f"{actual}[:{len(first)}]", Result(Mood.REPORTED, repr(first))
    pattern = "*".join(re.sub(r"[*?\[]", r"[\g<0>]", part) for part in (first, *rest))
    return f"fnmatch.fnmatchcase({actual}, {pattern!r})", Result(Mood.REPORTED, "True")
