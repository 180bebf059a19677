"""Functions that were copied from one another, and so may share a fault."""

import difflib
import re

from bot.source import Function, Source

MAX_TWINS = 3
_ALIKE = 0.75  # of their words and signs
_MAX_TOKENS = 600  # a longer function is not compared


def twins(source: Source, function: Function) -> list[Function]:
    """Those of the same file."""
    own = _tokens(source, function)
    if len(own) > _MAX_TOKENS:
        return []
    matcher, found = difflib.SequenceMatcher(None, b=own, autojunk=False), []
    for other in source.functions:
        if other is not function and other.statements:
            matcher.set_seq1(_tokens(source, other))
            if all(f() >= _ALIKE for f in (matcher.quick_ratio, matcher.ratio)):
                found.append(other)
    return found[:MAX_TWINS]


def _tokens(source: Source, function: Function) -> list[str]:
    first = function.statements[0].lineno if function.statements else function.lines[1]
    return re.findall(r"\w+|\S", "".join(source.lines[first - 1 : function.lines[1]]))
