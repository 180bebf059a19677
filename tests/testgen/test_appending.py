"""Code is added to a person's test file, and all that they wrote stays."""

import pytest

from bot.source import Source, SourceError
from bot.testgen.appending import with_block, with_imports

BLOCK = "def test_new():\n    if f:\n        assert f() == 'é'\n"


def appended(source, imports, block):
    source = source or Source("test_m.py", b"")
    return with_imports(with_block(source, block), imports, source).data


def add(text, imports=("from shop.m import f",), block=BLOCK, path="tests/test_m.py"):
    return appended(Source(path, text.encode()), imports, block).decode()


def test_a_new_file_has_its_imports_in_sections():
    text = appended(None, ["from shop.m import f, g", "import re"], BLOCK).decode()
    assert text == f"import re\n\nfrom shop.m import f, g\n\n\n{BLOCK}"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("unit", ["\t", "  ", "    "])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "latin-1"])
def test_the_file_keeps_its_form(newline, unit, encoding):
    def saved(text):
        text = "# coding: latin-1\n" * (encoding == "latin-1") + text
        return text.replace("    ", unit).replace("\n", newline).encode(encoding)

    old = "import os\n\n\ndef test_old():\n    assert 'ü'"
    new = appended(Source("test_m.py", saved(old)), ["import re"], BLOCK)
    assert new == saved(old.replace("os\n", "os\nimport re\n") + f"\n\n\n{BLOCK}")


@pytest.mark.parametrize(
    "ending", ['# Run.\nif __name__ == "__main__":\n    unittest.main()\n', "unittest.main()"]
)
def test_the_block_goes_above_the_line_that_runs_the_tests(ending):
    head = "import unittest\n\n\n"
    assert add(head + ending, []) == f"{head}{BLOCK}\n\n{ending}"


@pytest.mark.parametrize(
    ("old", "path"),
    [
        ("from shop.m import f", "tests/test_m.py"),
        ("from shop import f", "tests/test_m.py"),
        ("from .m import f", "src/shop/tests.py"),
        ("from .. import f", "shop/tests/test_m.py"),
        ("try:\n    from shop.m import f\nexcept ImportError:\n    raise", "test_m.py"),
    ],
)
def test_an_import_that_the_file_has_is_not_repeated(old, path):
    assert add(f"{old}\n", path=path) == f"{old}\n\n\n{BLOCK}"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("from shop.m import a, g\n", "from shop.m import a, f, g\n"),
        (
            f"from shop.m import {'a' * 68}\n",
            f"from shop.m import {'a' * 68}\nfrom shop.m import f\n",
        ),
        ("from shop.m import *\nf()\n", "from shop.m import *\nfrom shop.m import f\nf()\n"),
        (
            "import sys\nsys.path += ['.']\n",
            "import sys\nsys.path += ['.']\nfrom shop.m import f\n",
        ),
    ],
)
def test_where_an_import_goes(old, new):
    assert add(old) == f"{new}\n\n{BLOCK}"


@pytest.mark.parametrize(
    ("old", "statement"),
    [
        ("def f(): ...", "from shop.m import f"),
        ("from shop.other import f", "from shop.m import f"),
        ("from shop.m import g as f", "from shop.m import f"),
        ("from other import *\nf()", "from shop.m import f"),
        ("x = sum([])", "from shop.m import sum"),
        ("from datetime import datetime", "import datetime"),
    ],
)
def test_no_name_changes_its_meaning(old, statement):
    with pytest.raises(SourceError, match="already uses the name"):
        add(old, [statement])


def test_an_encoding_that_cannot_hold_the_code_is_named():
    with pytest.raises(SourceError, match="Save it as UTF-8"):
        add("# coding: ascii\n")


def test_a_star_import_does_not_claim_the_names_that_the_new_code_brings():
    text = add("from shop.m import *\n", ["import pytest"], "pytest.param(1)\n")
    assert text.startswith("import pytest\n")
