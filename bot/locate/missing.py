"""The special method that an error of Python's own says a class lacks."""

import re
from collections.abc import Iterator

from bot.change.body import body_of
from bot.intake.project import Project
from bot.locate.scene import Scene
from bot.runs.records import StepRecord
from bot.task import Goal, Task

_OPERATORS = {"+": "add", "-": "sub", "*": "mul", "/": "truediv", "//": "floordiv", "%": "mod"}
_OPERATORS |= {"&": "and", "|": "or", "^": "xor", "@": "matmul"}
_ORDERS = {"<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
# A `TypeError`'s text, in which X is the class.
_METHODS = {
    "type 'X' is not subscriptable": "__class_getitem__(cls, item)",
    "'X' object is not subscriptable": "__getitem__(self, key)",
    "'X' object does not support item assignment": "__setitem__(self, key, value)",
    "'X' object is not iterable": "__iter__(self)",
    "cannot unpack non-iterable X object": "__iter__(self)",
    "'X' object is not reversible": "__reversed__(self)",
    "object of type 'X' has no len": "__len__(self)",
    "argument of type 'X' is not": "__contains__(self, item)",
    "unhashable type: 'X'": "__hash__(self)",
    "bad operand type for unary -: 'X'": "__neg__(self)",
    "bad operand type for abs(): 'X'": "__abs__(self)",
    **{f"type(s) for {sign}: 'X' and": f"__{n}__(self, other)" for sign, n in _OPERATORS.items()},
    **{
        f"'{sign}' not supported between instances of 'X'": f"__{n}__(self, other)"
        for sign, n in _ORDERS.items()
    },
}


def missing_methods(project: Project, record: StepRecord) -> Iterator[Scene]:
    """The site of each is its whole class."""
    if record.raised[:1] != ("TypeError",) or record.frames:
        return
    for text, method in _METHODS.items():
        found = re.search(r"(\w+)".join(map(re.escape, text.split("X"))), record.text)
        lineage = project.lineage(found[1]) if found else []
        name = method.partition("(")[0]
        if any(source.find(f"{node.name}.{name}") for source, node in lineage):
            continue
        for source, node in lineage[:1]:
            if site := source.statements.get(node.name):
                head = f"def {node.name}():"
                task = Task(
                    site.name, source.path, Goal.FIX, head, lines=site.lines, is_statement=True
                )
                # What `__init__` sets is what the method has to work with.
                shown = source.find(f"{node.name}.__init__") or site
                line = shown.lines[1] - site.lines[0]
                yield Scene(task, body_of(source, site), site.lines[0], [line], lacks=method)
