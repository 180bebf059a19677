"""The phrases that the Markdown and terminal reports share. They hold no untrusted text."""

from collections import Counter

from bot.task import Metrics, Origin, Outcome, Result, Verdict

NOT_MEASURED = "not measured"


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def percentage(total: int, missed: int) -> int | None:
    """Rounded down, so that 100 means all."""
    return (total - missed) * 100 // total if total else None


def headline(result: Result) -> str:
    if (found := result.reproduction) and not is_fixed(result):
        ending = ", no fix found" * bool(result.outcomes)
        return f"reproduced{ending}" if found.reproduced else "not reproduced"
    verdicts = Counter(outcome.verdict for outcome in result.outcomes)
    parts = [f"{verdicts[verdict]} {verdict}" for verdict in reversed(Verdict) if verdicts[verdict]]
    return ", ".join(parts) or ("one question first" if result.question else "nothing to do")


def is_fixed(result: Result) -> bool:
    return result.verdict in (Verdict.VERIFIED, Verdict.PLAUSIBLE)


def evidence(outcome: Outcome) -> str:
    facts = outcome.evidence
    checks = [(facts.examples, "example"), (facts.project_tests, "project test")]
    passed = " and ".join(count(number, noun) for number, noun in checks if number)
    if outcome.verdict is Verdict.VERIFIED:
        return f"passes {passed}"
    if outcome.verdict is Verdict.PLAUSIBLE and outcome.task.remark:
        return "a rewrite that changed no result that was compared"
    if outcome.verdict is Verdict.PLAUSIBLE and (facts.is_draft or facts.agreeing < 2):
        return f"passes {passed}" if passed else "your draft, which breaks no test"
    if outcome.verdict is Verdict.PLAUSIBLE:
        agreed = f"{facts.agreeing} candidates agree and confirm "
        agreed += f"{facts.confirmed} of {count(facts.predictions, 'prediction')}"
        return f"passes {passed}; {agreed}" if passed else agreed
    return f"{count(facts.candidates, 'candidate')} tried" if outcome.tried else "not tried"


def coverage(outcome: Outcome) -> str:
    measured = outcome.coverage
    if measured is None:
        return NOT_MEASURED
    text = f"{percentage(measured.lines, len(measured.missed_lines))}% of lines, "
    branches = percentage(measured.branches, len(measured.missed_branches))
    return text + ("no branches" if branches is None else f"{branches}% of branches")


def missed(outcome: Outcome) -> str:
    if outcome.coverage is None:
        return ""
    lines = outcome.coverage.missed_lines
    parts = [f"line {line}" for line in lines]
    parts += [
        f"the jump from line {start} to {f'line {end}' if end > 0 else 'the end'}"
        for start, end in outcome.coverage.missed_branches
        if start not in lines and end not in lines
    ]
    return ", ".join(parts[:20]) + ", …" * (len(parts) > 20)


def maintainability(outcome: Outcome) -> str:
    if outcome.metrics is None:
        return NOT_MEASURED
    before = f" (before: {_index(outcome.metrics_before)})" if outcome.metrics_before else ""
    return _index(outcome.metrics) + before


def _index(metrics: Metrics) -> str:
    index = metrics.maintainability
    return "not defined (no operators)" if index is None else f"{index:.0f} of 100"


def size(outcome: Outcome) -> str:
    if outcome.metrics is None:
        return ""
    before = f" (before: {_size(outcome.metrics_before)})" if outcome.metrics_before else ""
    return _size(outcome.metrics) + before


def _size(metrics: Metrics) -> str:
    lines = count(metrics.lines, "logical line")
    return f"complexity {metrics.complexity}, {lines}, Halstead volume {metrics.volume:.0f}"


def tests(outcome: Outcome) -> str:
    names = {
        Origin.PERSON: "from examples",
        Origin.PREDICTED: "predicted",
        Origin.RECORDED: "recorded",
    }
    origins = Counter(test.origin for test in outcome.tests)
    text = ", ".join(f"{origins[key]} {name}" for key, name in names.items() if origins[key])
    facts = outcome.evidence
    if facts.seeded_faults:
        seeded = count(facts.seeded_faults, "seeded fault")
        text += f"; they catch {facts.caught_faults} of {seeded}"
    return text


def cost(outcome: Outcome) -> str:
    tokens = f"{outcome.tokens:,} tokens written and {outcome.prompt_tokens:,} read"
    return f"{outcome.seconds:.0f} s, {tokens}"


def how_to_confirm(outcome: Outcome) -> str:
    effect = "commits the code, with these as tests" if outcome.is_held_back else "makes them tests"
    return (
        f"If they are right, the reply `/stubwright confirm` {effect}. "
        "If one is wrong, paste it below that line with the right result."
    )


def how_to_reply(outcome: Outcome) -> str:
    effect = "the code" if outcome.is_held_back else "it as a test"
    if len(outcome.replies) == 1:
        return f"If it is, this reply commits {effect}. If not, correct the result in it."
    first = ", and commits it" * outcome.is_held_back
    return f"Reply with one of these, or your own answer. The first is what this code does{first}."
