"""Filling a stub changes its body and the imports, and no other byte."""

import ast
import random

import pytest

from bot.change.edit import apply
from bot.source import Source, SourceError, read_file
from bot.task import Candidate, DefineFunction, Goal, Task

HEADERS = ["", '"""Größe."""\n', "#!/usr/bin/env python\n", "import os\nimport sys  # why\n"]
NEIGHBOURS = [
    "x   =   ( 1,\n  2 )\n",
    "try :\n>pass\nexcept  KeyError :\n>pass\n",
    "text = '''def f():\n    pass\n'''\n",
    "# é: def f(): pass\n",
    "\x0c\n",
    "def other( a ) :  \n>return a ;\n",
    "ß = 'é'; y = 2 \\\n  + 3\n",
    "\n\n",
]
SIGNATURES = [
    "def f(n):",
    "async def f(n='é:', *, k={1: 2}) -> int:",
    "@decorate\ndef f(\n>n,  # a number: any\n):",
    "def f(n, key=lambda x: x) :  # keep",
]
DOCSTRINGS = ["", '\n>"""Größe."""', "\n>'''One.\n\n>>Two: pass\n>'''"]
PLACEHOLDERS = [
    "pass",
    "...",
    "raise NotImplementedError(\n>>'é'\n>)",
    "# TODO: do it\n>return None",
]
BODIES = [
    "return n",
    "if n:\n    for i in n:\n        print(i)\n\nreturn 'é'",
    "text = '''a\n  b\nc'''\nreturn (\n    text\n)",
]


def filled(
    data,
    body="return 1",
    imports=(),
    name="f",
    goal=Goal.IMPLEMENT,
    scaffold=None,
    definition="def f():",
):
    task = Task(name, "m.py", goal, definition, scaffold=scaffold)
    return apply({"m.py": data}.get, task, Candidate(body, imports))["m.py"]


@pytest.mark.parametrize("seed", range(4))
def test_only_the_body_and_the_imports_change(seed):
    pick = random.Random(seed).choice
    for _ in range(100):
        unit, newline = pick(["    ", "  ", "\t"]), pick(["\n", "\r\n"])
        encoding = pick(["utf-8", "utf-8-sig", "latin-1"])
        owner = pick(["", "class K:\n"])
        head, stub = pick(SIGNATURES) + pick(DOCSTRINGS) + "\n", f">{pick(PLACEHOLDERS)}\n"
        if owner:
            head, stub = ("".join(f">{s}" for s in t.splitlines(True)) for t in (head, stub))
        head = pick(HEADERS) + pick(NEIGHBOURS) + pick(NEIGHBOURS) + owner + head
        head = "# coding: latin-1\n" * (encoding == "latin-1") + head
        tail = pick(["", *NEIGHBOURS])
        head, stub, tail = (
            text.replace(">", unit).replace(f"-{unit}", "->").replace("\n", newline)
            for text in (head, stub, tail)
        )
        if not tail and pick([True, False]):
            stub = stub.removesuffix(newline)
        data = (head + stub + tail).encode(encoding)
        body, name = pick(BODIES), "K.f" if owner else "f"

        after = filled(data, body, name=name)
        assert after.startswith(head.encode(encoding))
        text = after.decode(encoding)
        assert text.endswith(tail)
        assert text.endswith("\n") == data.endswith(b"\n")
        assert "\n" not in text.replace(newline, "")
        assert "TODO" not in text
        statements = Source("m.py", after).find(name).statements
        assert list(map(ast.dump, statements)) == list(map(ast.dump, ast.parse(body).body))

        lines = iter(filled(data, body, ("import re",), name).decode(encoding).split(newline))
        added = []
        for line in text.split(newline):
            added += iter(lines.__next__, line)
        assert [line for line in (*added, *lines) if line] == ["import re"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("def f(): pass\n", "def f():\n    return 1\n"),
        ("def f(): ...  # TODO\n", "def f():\n    return 1\n"),
        ('def f(): "Doc"; pass\n', 'def f():\n    "Doc"\n    return 1\n'),
        ("def f():  # TODO\n    pass  # later\n", "def f():\n    # later\n    return 1\n"),
        (
            "def f():\n    # Why.\n    # TODO: this\n    #   and that\n    pass\n    # End.\n",
            "def f():\n    # Why.\n    return 1\n    # End.\n",
        ),
        (
            "def f():\n    raise NotImplementedError  # pragma: no cover\n",
            "def f():\n    return 1\n",
        ),
    ],
)
def test_markers_go_and_other_comments_stay(before, after):
    assert filled(before.encode()).decode() == after


@pytest.mark.parametrize(
    ("header", "statement", "after"),
    [
        ("import abc\nimport sys\n", "import re", "import abc\nimport re\nimport sys\n"),
        ("import re\n", "import re", "import re\n"),
        ("import yaml\n", "import re", "import re\n\nimport yaml\n"),
        ("from math import e, tau\n", "from math import pi", "from math import e, pi, tau\n"),
        (
            "from math import (\n    e,  # Euler\n)\n",
            "from math import pi",
            "from math import (\n    e,  # Euler\n    pi,\n)\n",
        ),
        (
            "from __future__ import annotations\n",
            "import re",
            "from __future__ import annotations\n\nimport re\n",
        ),
        (
            "from __future__ import annotations\n__all__ = []\nimport abc\n",
            "import re",
            "from __future__ import annotations\n__all__ = []\nimport abc\nimport re\n",
        ),
        ('"""Doc."""\n', "import re", '"""Doc."""\n\nimport re\n'),
    ],
)
def test_an_import_goes_where_a_sorter_would_put_it(header, statement, after):
    data = f"{header}\n\ndef f():\n    pass\n".encode()
    assert filled(data, imports=(statement,)).decode() == f"{after}\n\ndef f():\n    return 1\n"


def test_a_new_function_goes_above_the_main_block():
    main = '# Run it.\nif __name__ == "__main__":\n\tprint(f())\n'
    after = filled(f"X = 1\n\n\n{main}".encode(), scaffold=DefineFunction()).decode()
    assert after == f"X = 1\n\n\ndef f():\n\treturn 1\n\n\n{main}"


def test_a_revision_keeps_the_bytes_of_unchanged_lines():
    data = b"def f():\r\n  a  =  1 \r\n  \r\n  return a\r\n"
    after = filled(data, "a  =  1 \n\nreturn a + 1", goal=Goal.FIX)
    assert after == data.replace(b"return a", b"return a + 1")


def test_code_that_the_encoding_cannot_hold_is_refused():
    with pytest.raises(SourceError, match="Save it as UTF-8"):
        filled(b"# coding: ascii\ndef f():\n    pass\n", "return '€'")


@pytest.mark.parametrize(
    ("name", "more", "beside", "exported"),
    [
        ("net", "", {}, True),
        ("net", "from .other import net\n", {}, False),
        ("net", "", {"shop/net.py": b""}, False),
        ("net", "", {"shop/net/__init__.py": b""}, False),
        ("net", "from .other import *\nNET = net()\n", {}, False),
        ("sum", "TOTAL = sum([1])\n", {}, False),
    ],
)
def test_a_new_function_is_exported_unless_the_package_uses_its_name(name, more, beside, exported):
    files = {
        "shop/__init__.py": f"{more}from .tax import gross\n".encode(),
        "shop/tax.py": b"def gross():\n    return 1\n",
    }
    task = Task(name, "shop/tax.py", Goal.IMPLEMENT, f"def {name}():", scaffold=DefineFunction())
    changed = apply((files | beside).get, task, Candidate("return 2"))
    assert ("shop/__init__.py" in changed) is exported


def test_a_script_of_the_same_name_does_not_stop_a_new_function(project):
    project.write("shop/__init__.py", "from .tax import gross\n")
    project.write("shop/tax.py", "def gross():\n    return 1\n")
    project.write("shop/net", "#!/bin/sh\n")
    task = Task("net", "shop/tax.py", Goal.IMPLEMENT, "def net():", scaffold=DefineFunction())
    changed = apply(lambda path: read_file(project.root, path), task, Candidate("return 2"))
    assert b"def net():" in changed["shop/tax.py"]
