"""Whether the rest of a sentence may take back the result that it gives: "f(1) liefert 2 nicht"."""

import re

from bot.intake.examples import phrases
from bot.intake.syntax import STRING, atom_end

_REACH = 300
_CODE = re.compile(
    rf"`[^`\n]*`|(?<![A-Za-z])(?:{STRING})|(?P<atom>(?<![A-Za-z\d_])[A-Za-z_][A-Za-z\d_.]*\(|[\[{{])"
    r"|\b(?:True|False|None|[A-Z]\w*(?:Error|Exception))(?![A-Za-z])|e\.g\.|i\.e\."
    r"|\b(?:z\. ?B|p\. ?ej|p\. ?ex|ex|np|bijv)\."
)
_END = re.compile(r"[.!?](?=\s|\Z)|[\u3002\uff01\uff1f]|\n(?![ \t]*[a-z]+\b(?![(_]))")
_ASIDE = re.compile(r"[(\uff08][^()]*[)\uff09]?|(?:#|//|\s[-\u2013\u2014]+\s|<-|←).*|^.*:", re.S)
_WORD = re.compile(r"[^\W\d_]+")


def is_doubtful(text: str, start: int, call_end: int, end: int, *, is_corrected: bool) -> bool:
    """For a call that starts at `start`, and a result that ends at `end`."""
    above = text[max(0, start - _REACH) : start].rpartition("\n")[2]
    before = "" if is_corrected else _END.split(_words_only(above, opens=True))[-1]
    after = _END.split(_words_only(text[end : end + _REACH]))[0]
    if phrases.FOREIGN_VERB.search(_words_only(text[call_end:end].lstrip("`"))):
        return bool(_WORD.search(phrases.HARMLESS.sub(" ", f"{before} {after}")))
    if phrases.DENIAL.search(before) or phrases.JUDGEMENT.match(after):
        return True
    if phrases.FOREIGN_WRONG.search(f"{before} {after}"):
        return True
    # A label, or a remark that is set apart, may be in any language.
    return _is_foreign(_ASIDE.sub("", before), 2) or _is_foreign(_ASIDE.sub("", after), 1)


def _is_foreign(text: str, enough: int) -> bool:
    """Whether there are words that we do not know, and no sign that they are English."""
    words = _WORD.findall(phrases.HARMLESS.sub(" ", text))
    if phrases.ENGLISH.search(text):
        return False
    return len(words) > enough or not all(word.isascii() for word in words)


def _words_only(text: str, opens: bool = False) -> str:
    """Without code and values. `opens` says that a backtick at the end starts the example."""
    text = text.removesuffix("`") if opens else text
    text = text.removeprefix("`") if text.partition("\n")[0].count("`") % 2 else text
    kept, at = [], 0
    while code := _CODE.search(text, at):
        kept.append(text[at : code.start()])
        at = max(code.end(), (atom_end(text, code.start()) or 0) if code["atom"] else 0)
    return "\0".join([*kept, text[at:]])
