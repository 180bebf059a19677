"""Bind the stubs that one example needs into one change."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from bot.intake.examples import Reading
from bot.task import Change, Example, Request, Skipped, Task

MAX_SITES = 12


def may_use(code: str, task: Task) -> bool:
    """Python calls special methods unnamed, so any use of their class may reach them."""
    name = task.short_name
    return name.startswith("__") or bool(re.search(rf"\.{re.escape(name)}\b", code))


def with_shared_examples(methods: Sequence[Task], documented: Reading) -> Iterator[Task]:
    """For the stubs of one class. `documented` is what the class's own docstring gives.

    A stub with no example of its own also gets those of its siblings that use it.
    """

    def shared(task: Task) -> list[Example]:
        siblings = (e for other in methods if not task.examples for e in other.examples)
        return [e for e in (*documented.examples, *siblings) if may_use(str(e), task)]

    found = {task: shared(task) for task in methods}
    lent = {example for examples in found.values() for example in examples}
    for task, examples in found.items():
        unreadable = (text for text in documented.unreadable if f".{task.short_name}" in text)
        is_bound = examples or lent.intersection(task.examples)
        yield replace(
            task,
            examples=(
                *task.examples,
                *(replace(e, home=task.path) for e in dict.fromkeys(examples)),
            ),
            unreadable=(*task.unreadable, *unreadable),
            change=f"{task.path}::{task.owner}" if is_bound else "",
        )


def too_wide(change: Change) -> str | None:
    if len(change.tasks) <= MAX_SITES:
        return None
    return f"one change can write at most {MAX_SITES} functions, and this has {len(change.tasks)}"


def within_width(request: Request) -> Request:
    sizes = {task.change: task for task in request.tasks if task.change}
    wide = {
        name: why for name, t in sizes.items() if (why := too_wide(Change.of(t, request.tasks)))
    }
    advice = "write some of them, or give them examples of their own"
    skipped = (
        Skipped(t.name, t.path, f"{wide[t.change]}; {advice}")
        for t in request.tasks
        if t.change in wide
    )
    tasks = tuple(task for task in request.tasks if task.change not in wide)
    return Request(tasks, (*skipped, *request.skipped))
