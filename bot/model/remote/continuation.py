"""Finding the text that follows a prefill in whatever a server answered."""

import re
import textwrap
from dataclasses import dataclass

from bot.model.remote.retyped import Opening, opening_in

_FENCE = re.compile(r"([ \t]*)(`{3,}|~{3,})[ \t]*([\w+-]*)[ \t]*")
_THOUGHT = re.compile(r"\A\s*<think>.*?(</think>\s*|\Z)", re.DOTALL)


@dataclass(frozen=True)
class _Piece:
    """A run of lines between fences."""

    text: str
    fenced: bool
    closed: bool  # whether a fence follows


def continued(prefill: str, answer: str, over: bool) -> str | None:
    """For a server that goes on from the prefill less its last white space, and may repeat it.

    None if the answer has started afresh after all.
    """
    sent = prefill.rstrip()
    if not over and sent.startswith(answer):
        return ""
    text, space = answer.removeprefix(sent), prefill[len(sent) :] if sent else ""
    if opening := _opening(prefill):
        retyped = rf"\s*(```|(async )?def {re.escape(opening.name)}\()"
        if re.match(retyped, text) or ("\n" in space and re.match(r" *\S", text)):
            return None
    return _past(space, text)


def recovered(prefill: str, answer: str, whole: bool) -> str | None:
    """For a server that answers afresh. None if nothing in the answer can follow the prefill."""
    answer = _THOUGHT.sub("", answer.removeprefix("\ufeff")).replace("\r\n", "\n")
    sent = prefill.strip()
    if not sent:
        return answer
    if sent.startswith(answer.strip()) and not whole:
        return None
    if opening := _opening(prefill):
        return _body(opening, _pieces(answer), whole)
    space = prefill[len(prefill.rstrip()) :]
    if answer.lstrip().startswith(sent):
        return _past(space, answer.lstrip().removeprefix(sent))
    *before, last = _pieces(prefill)
    blocks = [piece for piece in _pieces(answer) if piece.fenced and piece.text.strip()]
    if last.fenced and blocks:  # the block that has the place of the prefill's open one
        block = blocks[min(sum(piece.fenced for piece in before), len(blocks) - 1)]
        answer = block.text + "\n```" * block.closed
    line = last.text.rstrip().rpartition("\n")[2]
    # Chat models set labels in bold or as headings.
    words = r"[*_ \t]*".join(map(re.escape, re.findall(r"\w+|\S", line)))
    if line and (match := re.search(rf"(?im)^[#*_ \t]*{words}(\*\*|__)?", answer)):
        return _past(space, answer[match.end() :])
    return answer


def _past(space: str, text: str) -> str:
    """`text` less the white space that the prefill ends in, as far as the model wrote it."""
    if text.startswith(space) and "\n" not in space:
        return text[len(space) :]
    if "\n" not in space:
        return text.lstrip(" ")
    margin = space.rpartition("\n")[2]
    lines = re.sub(r"\A\s*\n", "", text)
    if lines.startswith(margin) or not lines.strip():
        return lines[len(margin) :]
    return f"\n{lines}"  # it left the block, and `stop` must see that


def _opening(prefill: str) -> Opening | None:
    last = _pieces(prefill)[-1]
    return opening_in(last.text) if last.fenced else None


def _body(opening: Opening, pieces: list[_Piece], whole: bool) -> str | None:
    # Of several definitions the last is the answer: the others are quoted, to be corrected.
    defining = [piece for piece in reversed(pieces) if opening.is_retyped_in(piece.text)]
    for piece in sorted(defining or pieces, key=lambda piece: not piece.fenced):
        complete = whole or piece.closed
        text = piece.text if complete else piece.text.rpartition("\n")[0]
        if rest := opening.rest(text):
            return rest + "\n" + "```" * complete
    return None


def _pieces(text: str) -> list[_Piece]:
    pieces: list[_Piece] = []
    lines: list[str] = []
    margin: str | None = None  # of the fence that is open
    for line in text.split("\n"):
        fence = _FENCE.fullmatch(line)
        # A deeper fence is part of the code, as in a docstring.
        if not fence or (margin is not None and len(fence[1]) >= len(margin) + 4):
            lines.append(line)
            continue
        code = "\n".join(lines)
        pieces.append(_Piece(textwrap.dedent(code) if margin else code, margin is not None, True))
        lines, margin = [], fence[1] if margin is None or fence[3] else None
    return [*pieces, _Piece("\n".join(lines), margin is not None, False)]
