"""Our own words on GitHub. Whatever someone else wrote goes through a filter in the template."""

import base64
import gzip
from collections.abc import Mapping, Sequence
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from bot.github.api import ACTIONS_LOGIN
from bot.github.client import RefusedError
from bot.github.job import Job
from bot.github.landing import Landing
from bot.github.payloads import Pull
from bot.github.rewriting import is_only_suggested
from bot.github.runner import Runner
from bot.github.state import Delivery, Note, PullRequestDraft
from bot.github.thread import BODY_LIMIT
from bot.report.diff import unified
from bot.report.escape import code_block, inline_code, printable, prose
from bot.report.markdown import function_comment
from bot.task import Outcome, Result, Task

_CODE_LIMIT = 20_000

_templates = Environment(
    loader=PackageLoader("bot.github"),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_templates.filters.update(code=inline_code, block=code_block, prose=prose, quote=quote)


def _render(name: str, **values: object) -> str:
    return _templates.get_template(f"{name}.md.j2").render(values).strip()


def working(runner: Runner, tasks: Sequence[Task] = ()) -> str:
    return _render("working", run_url=runner.run_url, tasks=tasks)


def stopped(cause: str) -> str:
    return _render("stopped", run_url=None, cause=cause)


def failed(runner: Runner, cause: str) -> str:
    return _render("stopped", run_url=runner.run_url, cause=cause)


def skip_reason(kind: str, commit: str = "") -> str:
    return _render("skip_reason", kind=kind, commit=commit)


def refused(refusal: RefusedError, permission: str) -> str:
    return _render("refused", refusal=refusal, permission=permission)


def see_summary(runner: Runner) -> str:
    return f"The report is in [the run's summary]({runner.run_url})."


def news(job: Job, branch: str, result: Result, landing: Landing, patch_limit: int) -> str:
    return _render(
        "news",
        job=job,
        branch=branch,
        result=result,
        landing=landing,
        kept=[outcome for outcome in result.outcomes if outcome.kept],
        patch=_patch(result, patch_limit) if landing.hold else None,
    )


def tested(job: Job, result: Result) -> str:
    kept = [outcome for outcome in result.outcomes if outcome.kept]
    return _render(
        "tested",
        files=list(dict.fromkeys(outcome.test_path for outcome in kept if outcome.test_path)),
        theirs=any(o.evidence.project_tests or o.evidence.other_tests for o in kept),
        untested=untested(job),
    )


def untested(job: Job) -> str:
    """A commit that the job's own token made starts no CI by itself."""
    status = job.thread.status
    return _render("untested") if status is None or status.user.login == ACTIONS_LOGIN else ""


def reply(
    job: Job,
    result: Result,
    landing: Landing,
    outcomes: list[Outcome],
    problems: list[str],
    in_review: bool,
    confirmed: Mapping[str, int],
) -> str:
    """In a review thread, the reply stands in for the review's comment on a committed function."""
    detailed = [
        o for o in outcomes if (in_review and o.kept and landing.commit) or is_only_suggested(o)
    ]
    return _render(
        "reply",
        job=job,
        result=result,
        landing=landing,
        is_done=landing.commit and any(outcome.kept for outcome in outcomes),
        brief=[outcome for outcome in outcomes if outcome not in detailed],
        details=[function_comment(outcome) for outcome in detailed],
        problems=problems,
        confirmed=[(o, confirmed[o.task.key]) for o in outcomes if confirmed.get(o.task.key)],
    )


def proposal(outcome: Outcome, report: str, suggestion: str | None) -> str:
    """Code that was not committed: as a suggestion, if a comment can carry it unchanged."""
    if suggestion is not None and not _survives(suggestion, _CODE_LIMIT):
        suggestion = None
    return _render(
        "proposal", outcome=outcome, report=report, suggestion=suggestion, limit=_CODE_LIMIT
    )


def review(delivery: Delivery, notes: Sequence[Note]) -> str:
    shown, room = [], BODY_LIMIT - 1000
    for note in notes:
        room -= len(note.text) + 400  # with its heading
        if room > 0:
            shown.append(note)
    return _render("review", delivery=delivery, notes=shown, omitted=len(notes) - len(shown))


def link(issue: int, complete: bool) -> str:
    return f"Closes #{issue}." if complete else f"Part of #{issue}, which stays open."


def pull_lead(pull: Pull, offer: PullRequestDraft) -> str:
    return _render("pull", pull=pull, offer=offer)


def no_pull(runner: Runner, branch: str, offer: PullRequestDraft, refusal: RefusedError) -> str:
    return _render(
        "no_pull", url=runner.repository_url, branch=branch, offer=offer, refusal=refusal
    )


def _patch(result: Result, limit: int) -> str | None:
    """A block to copy the patch from; None when it is too long."""
    patch = unified(result.changes)
    if _survives(patch, limit):
        return code_block(patch, "diff", limit)
    # A web page loses CRLF line ends and bytes that are not UTF-8.
    packed = base64.encodebytes(gzip.compress(patch.encode(errors="surrogateescape"), mtime=0))
    command = f"base64 -d <<'END' | gunzip | git apply\n{packed.decode()}END"
    return code_block(command, "sh", limit) if len(command) <= limit else None


def _survives(text: str, limit: int) -> bool:
    return len(text) <= limit and printable(text) == text
