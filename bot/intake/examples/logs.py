"""Tell a pasted log from what a person wrote. The calls in it are neither wishes nor examples."""

import ast
import re

from bot.intake.syntax import statements

_LEVEL = (
    r"(?:TRACE|DEBUG|VERBOSE|FINE|INFO|NOTICE|SUCCESS|LOG|WARN(?:ING)?|ERROR|SEVERE|CRIT(?:ICAL)?"
    r"|FATAL|TRC|DBG|INF|WRN|ERR)"
)
_TIME = r"\d\d?:\d\d:\d\d|\d{4}[-/]\d\d[-/]\d\d[ T]\d\d?:\d\d|\b\d{10}(?:\d{3})?\b"
_STAMP = (
    rf"\b{_LEVEL}\b|{_TIME}|(?i:[\[<|] ?{_LEVEL} *[\]>|]|\b(?:level|lvl|severity|msg)=)"
    r"|\[ *\d+\.\d+\]|\w\[\d+\]:|\b[VDIWEF]/\w"
)
# What a line starts with. In a sentence, no word but a date's or a logger's comes before a stamp.
_IN_PROSE = re.compile(
    rf"(?:[A-Z][a-z]{{2}},? +){{0,2}}(?:(?![^\W\d]+,? )\S+ +){{0,6}}\S*?(?:{_STAMP})"
)
_IN_CODE = re.compile(
    rf"(?![#|]|//).*?(?:{_STAMP})|\[[^\]]{{2,}}\]:? +[^-=\s]|(?i:{_LEVEL}):"
    r"|[\w-]+(?:[.:/-]+\w+)+:? +(?:- )?\w|[\w.]+[-_.]\d+ +\| |(?:\w+=\S+ +){2}|\d{4}-\d\d-\d\d +\w"
)
_JSON = re.compile(r'\{.*"(?:level(?:name)?|severity|msg|message|event|@?timestamp)" ?:.*\},?')
_HEAD = re.compile(r"(?:[^`\"'(]|(?<!\w)\(|(?<==)\"|(?<=[\]=] )\"(?=[A-Z]+ )){0,200}")
_CODE = re.compile(r"\w\(|\w\.py\b|[a-z]_[a-z]")
_WISH = re.compile(r"\b(?:should|must|expected|instead|please)\b")
_FENCE = re.compile(r"\s*(?:`{3,}|~{3,})\s*([^`]*)")
_SPAN = re.compile(rf"`([^`]{{1,1000}})`|(?<![^\s])[\d-]*[ T]?(?:{_TIME})\S* \W?{_LEVEL}\b[^`]*")
_LEAD_IN = re.compile(
    r"(?i)(?:^|[.!?] )\W*(?:(?:from|in|here is|here's|see) )?(?:(?:the|our|my) (?:\w+'?s? )?)?"
    r"logs?(?: (?:shows?|says?|ha(?:s|ve)|reads?|output|excerpt|lines?|this))*\W*$"
)


def without_logs(text: str) -> str:
    """The text without the log entries that name a function or a file. No line moves."""
    kept, lead = [], ""
    fenced = is_log = is_output = False
    for line in text.split("\n"):
        bare = line.strip()
        if fence := _FENCE.fullmatch(line):
            fenced, is_output = not fenced, False
            is_log = fenced and bool(fence[1].endswith("log") or _LEAD_IN.search(lead[-200:]))
        elif bare.startswith(">>>") or (is_output and bare):
            is_output = True
        elif bare:
            is_code = fenced or line.startswith(("    ", "\t"))
            line = _unlogged(line, is_code, is_log) if _CODE.search(line) else line
        else:
            is_output = False
        lead = bare or lead
        kept.append(line)
    return "\n".join(kept)


def _unlogged(line: str, is_code: bool, is_log: bool) -> str:
    if _is_entry(line, is_code, is_log):
        return ""

    def kept(span: re.Match[str]) -> str:
        is_quoted = line.endswith(("'", '"'), 0, span.start()) or '("' in line[: span.start()]
        is_entry = _is_entry(span[1], True, False) if span[1] else not is_quoted
        return "" if is_entry and _CODE.search(span[0]) else span[0]

    return line if is_code else _SPAN.sub(kept, line)


def _is_entry(line: str, is_code: bool, is_log: bool) -> bool:
    line = line.strip().removeprefix("> ")
    head = _HEAD.match(line)
    pattern = _IN_CODE if is_code else _IN_PROSE
    if _JSON.fullmatch(line) and not re.search(r"\} ?(?:[-=]+>|==|→)", line):
        return True
    if not (is_log or (head and pattern.match(head[0]))):
        return False
    if not is_code and (line.startswith(("|", "#")) or _WISH.search(line)):
        return False
    match statements(line) or statements(f"{line} pass"):
        case None | [ast.AnnAssign(value=None) | ast.Expr(ast.BinOp())]:
            return not re.match(r"(?:assert|def|async def|return|from|import) |\w+ = ", line)
    return False
