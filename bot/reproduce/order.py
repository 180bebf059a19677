"""Put a report's steps in an order that runs. People show the call first and its set-up after."""

from collections.abc import Sequence

from bot.change.names import free_names
from bot.intake.project import Project, names_of
from bot.source import parse
from bot.task import Step


def running_order(project: Project, steps: Sequence[Step]) -> list[int]:
    """A step that uses a name too early waits for the end of the block that defines it."""
    binds = [{name for node in parse(s.code).body for name in names_of(node)} for s in steps]
    made = (b for s, b in zip(steps, binds, strict=True) if not s.is_later and not _imports(s))
    own = {name for names in made for name in names if not _is_the_projects(project, name)}
    needs = [free_in(code_of(step)) & own if _runs_at_once(step) else set() for step in steps]
    order: list[int] = []
    waiting: list[int] = []
    bound: set[str] = set()
    for index, step in enumerate(steps):
        if needs[index] - bound:
            waiting.append(index)
        else:
            order.append(index)
            bound |= binds[index]
        if all(following.lead != step.lead for following in steps[index + 1 : index + 2]):
            while ready := [early for early in waiting if needs[early] <= bound]:
                order.append(ready[0])
                waiting.remove(ready[0])
                bound |= binds[ready[0]]
    return [*order, *waiting]


def code_of(step: Step) -> str:
    return f"{step.code}\n({step.value or None}, {step.expected or step.raises}\n)"


def free_in(code: str) -> set[str]:
    try:
        return free_names(code)
    except SyntaxError:  # legal only at the top of a module
        return set()


def _imports(step: Step) -> bool:
    return step.code.startswith(("import ", "from "))


def _runs_at_once(step: Step) -> bool:
    return not step.code.startswith(("def ", "async def "))


def _is_the_projects(project: Project, name: str) -> bool:
    homes = (home for kind in ("def", "class") for home in project.defining(kind, name))
    return name in project.module_names or any(home.find(name) for home in homes)
