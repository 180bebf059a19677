"""Put each function after those that it calls."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PurePosixPath

from bot.task import Task


def callee_first(tasks: Sequence[Task]) -> tuple[Task, ...]:
    """Put each task after those that its text mentions; otherwise keep the order."""
    by_name: dict[str, list[int]] = defaultdict(list)
    by_place: dict[tuple[str, str], list[int]] = defaultdict(list)
    for index, task in enumerate(tasks):
        by_name[task.short_name].append(index)
        by_place[task.path, task.short_name].append(index)

    def callees(task: Task) -> list[int]:
        text = "\n".join(
            [task.definition, task.description, *(str(e) for e in task.examples if not e.home)]
        )
        words = set(re.findall(r"\w+", text))
        # A plain word such as "total" counts only when it is written as code.
        code = set(re.findall(r"(?<!\w)\w++(?=[(`])|(?<=\w\.)\w+", text))
        code |= {word for word in words if "_" in word}
        code |= set(re.findall(r"(?i)\b(?:uses?|using|calls?|calling|via) (\w+)", text))
        found = []
        for name in (code | ({"__init__"} if "." in task.name else set())) - {task.short_name}:
            near = by_place.get((task.path, name), [])
            if name == "__init__":
                owner = task.owner
                found += [i for i in near if tasks[i].name == f"{owner}.__init__"]
            elif near or len(by_name.get(name, ())) == 1:
                found += near or by_name[name]
            else:
                homes = ((i, PurePosixPath(tasks[i].path).stem) for i in by_name.get(name, [])[:20])
                found += [i for i, stem in homes if stem in words]
        return [] if task.short_name == "__init__" else sorted(found, reverse=True)

    ordered: list[Task] = []
    seen: set[int] = set()
    pending = [(index, False) for index in reversed(range(len(tasks)))]
    while pending:
        index, ready = pending.pop()
        if ready:
            ordered.append(tasks[index])
        elif index not in seen:
            seen.add(index)
            pending += [(index, True), *((i, False) for i in callees(tasks[index]))]
    return tuple(ordered)
