"""Tell whether stored Markdown is as harmless as what we write."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.token import Token

_LONGEST = 60_000  # a longer text would be shortened, and the cut could open a code span
# What `bot.report.escape.prose` follows with a joiner.
_ACTIVE = re.compile(r"(?i)(?:@|#|gh-|:(?=//)|\bwww(?=\.))(?!\u2060)")
_OUR_TAGS = re.compile(r"</?(?:details|summary|code)>")
_OUR_PAGES = r"/(?:actions|blob|commit|compare)\b(?!.*(?:/(?:\.|%2e){2}(?:[/?#]|$)|\\|%5c))"
_MARKDOWN = MarkdownIt("commonmark").enable("table")


def is_inert(text: str, repository_url: str, also: str = "") -> bool:
    """No mention, reference, image or suggestion, and links only to our own pages or to `also`.

    It must hold beside other texts too, so none may leave a block open or define a link.
    """
    if len(text) > _LONGEST:
        return False
    definitions: dict[str, object] = {}
    tokens = list(_flat(_MARKDOWN.parse(f"{text.strip()}\n\nend", definitions)))
    links = (str(token.attrs["href"]) for token in tokens if token.type == "link_open")
    pages = re.compile(re.escape(repository_url) + _OUR_PAGES, re.IGNORECASE)
    return (
        tokens[-1].type == "paragraph_close"
        and not definitions.get("references")
        and not text.lstrip("\n").startswith((" ", "\t"))
        and all(pages.match(link) or link == also for link in links)
        and not any(map(_acts, tokens))
    )


def code_lines(text: str) -> set[str]:
    """The lines that a reader sees in its code blocks, without indentation or a diff's marks."""
    blocks = (token for token in _MARKDOWN.parse(text) if token.type == "fence")
    lines = (
        line.removeprefix("+") if block.info == "diff" else line
        for block in blocks
        for line in block.content.split("\n")
    )
    return set(map(str.strip, lines))


def code_pieces(text: str) -> list[str]:
    """What a reader sees in each of its code blocks and spans."""
    tokens = _flat(_MARKDOWN.parse(text))
    return [token.content for token in tokens if token.type in ("code_inline", "fence")]


def _flat(blocks: list[Token]) -> Iterator[Token]:
    for block in blocks:
        yield from block.children or [block]


def _acts(token: Token) -> bool:
    match token.type:
        case "text":
            return bool(_ACTIVE.search(token.content))
        case "html_block" | "html_inline":
            return not re.fullmatch(r"[\w\s,]*", _OUR_TAGS.sub("", token.content))
        case "fence":
            return "suggestion" in token.info.lower()
    return token.type in ("image", "code_block")
