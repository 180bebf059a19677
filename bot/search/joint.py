"""Write stubs that share a check, each with the others' best bodies in place."""

from collections.abc import Mapping
from dataclasses import replace

from bot.budget import Budget
from bot.judge.verdict import Judged, judge_together
from bot.judge.workbench import Workbench
from bot.search.work import Studio, Work


def solve_together(
    studio: Studio, first: Work, pending: Mapping[str, Work], budget: Budget
) -> Judged:
    members = [first]

    def bench(work: Work) -> Workbench:
        others = {w.task: w.proposal.candidates[0] for w in members if w is not work}
        return studio.bench(work, budget, pending.keys(), others)

    trial = bench(first).check(first.proposal.candidates[0])
    while trial.viable and trial.awaits:
        work = next(work for key, work in pending.items() if key in trial.blocked_by)
        budget.seconds += min(studio.settings.time_limit, studio.total.left - budget.left)
        if studio.model:
            studio.search(work, bench(work))
        if not work.proposal.candidates:
            break
        members.append(work)
        trial = bench(work).check(work.proposal.candidates[0])
    return judge_together([(bench(work), replace(work.proposal)) for work in members])
