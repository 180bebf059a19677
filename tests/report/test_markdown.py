"""Untrusted text stays text, and a report fits."""

import random
import re
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from bot.report.escape import log_line
from bot.report.markdown import function_comment, summary
from bot.task import (
    Attempt,
    Caution,
    Concern,
    Disagreement,
    Evidence,
    Example,
    Goal,
    Metrics,
    Mismatch,
    Outcome,
    Result,
    Skipped,
    Task,
    Verdict,
)

PIECES = ["`", "``", "```", "\n", "\n\n", "\r", " ", "|", "\\", "~~~", "@octocat", "Closes #1"]
PIECES += ["<img src=x>", "</details>", "[a](b)", "https://a.example", "GH-2", "&#64;octocat"]
PIECES += ["\n::error::x", "\n  ::error::x", "##[error]", "\x1b[2J", "\u202e"]
ACTIVE = re.compile(r"@octocat|#1|GH-2|https://")
MARKDOWN = MarkdownIt("commonmark").enable("table")


def result_with(text):
    example, mismatch = Example(text, text, source="comment", author=text), Mismatch(text, text)
    evidence = Evidence(
        failures=(mismatch,) * 20,
        changed=(mismatch,),
        contradicted=(mismatch,),
        replaced=(example,),
        dropped=(example,),
        disagreement=Disagreement((example, example)),
    )
    outcome = Outcome(
        Task(text, text, Goal.IMPLEMENT, text, (example,)),
        Verdict.PLAUSIBLE,
        reason=text,
        attempt=Attempt(text, (text,), text),
        evidence=evidence,
        cautions=(Caution(Concern.LINT, text),),
        question=text,
        behaviour=(example, example),
        tests=(example,),
        test_path=text,
    )
    skipped = (Skipped(text, text, text),)
    return Result(text, "auto", (outcome,), skipped, text, notices=(text,), stopped=text)


@pytest.mark.parametrize("seed", range(3))
def test_no_text_mentions_links_or_breaks_out(seed):
    chance = random.Random(seed)
    for _ in range(60):
        text = "".join(chance.choices(PIECES, k=chance.randint(1, 8)))
        tokens = MARKDOWN.parse(summary(result_with(text)))
        html = [token.content.strip() for token in tokens if token.type == "html_block"]
        assert html == ["<details><summary>Details</summary>", "</details>"], text
        inline = [child for token in tokens for child in token.children or ()]
        assert not {child.type for child in inline} & {"html_inline", "link_open", "image"}, text
        assert not [c.content for c in inline if c.type == "text" and ACTIVE.search(c.content)], (
            text
        )
        assert not re.search(r"(?m)^\s*::|##\[|[\x1b\r\u202e]", log_line(text)), text


def test_a_flood_is_shortened_and_says_so():
    result = result_with("x " * 50_000)
    many = Result("m", "auto", result.outcomes * 20)
    for text, limit in (summary(many), 50_000), (function_comment(result.outcomes[0], 3000), 3000):
        assert len(text) <= limit
        assert text.endswith("_This report was shortened to fit._")


def test_decisions_come_before_the_folded_details():
    text = summary(result_with("x"))
    assert text.index("so read the code") < text.index("<details>")
    assert text.index("<details>") < text.index("Maintainability index: not measured")


def test_a_rewrite_has_its_figures_beside_the_earlier_ones():
    (outcome,) = result_with("x").outcomes
    outcome = replace(outcome, metrics=Metrics(70, 2, 3, 10), metrics_before=Metrics(55, 6, 9, 40))

    assert (
        "70 of 100 (before: 55 of 100); complexity 2, 3 logical lines, Halstead volume 10 "
        "(before: complexity 6, 9 logical lines, Halstead volume 40)"
    ) in function_comment(outcome)
