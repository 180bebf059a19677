"""Every kind of function, and the project's style."""

from bot.task import Verdict

KINDS = '''
    import functools
    from collections.abc import AsyncIterator, Iterator


    class Box:
        def __init__(self, items: list[int]) -> None:
            self.items = items

        @property
        def size(self) -> int:
            """
            >>> Box([4, 5]).size
            2
            """
            raise NotImplementedError

        @classmethod
        def of(cls, item: int) -> "Box":
            """
            >>> Box.of(3).items
            [3]
            """
            raise NotImplementedError

        @staticmethod
        def half(n: int) -> float:
            """Box.half(1) -> 0.5"""
            raise NotImplementedError

        def put(self, item: int) -> None:
            """
            >>> box = Box([])
            >>> box.put(7)
            >>> box.items
            [7]
            """
            raise NotImplementedError


    async def fetch(n: int) -> int:
        """fetch(3) -> 4"""
        raise NotImplementedError


    def count(n: int) -> Iterator[int]:
        """count(3) -> [0, 1, 2]"""
        raise NotImplementedError


    async def stream(n: int) -> AsyncIterator[int]:
        """stream(2) -> [0, 1]"""
        raise NotImplementedError


    @functools.cache
    def square(n: int) -> int: "square(3) -> 9"; raise NotImplementedError


    def require(n: int) -> None:
        """require(-4) raises ValueError"""
        raise NotImplementedError
'''
BODIES = {
    "size": ["return len(self.items)"],
    "of": ["return cls([item])"],
    "half": ["return n / 2"],
    "put": ["self.items.append(item)"],
    "fetch": ["await asyncio.sleep(0)\nreturn n + 1"],
    "count": ["yield from range(n)"],
    "stream": ["for i in range(n):\n    yield i"],
    "square": ["return n * n"],
    "require": ["if n < 0:\n    raise ValueError(n)"],
}


def test_every_kind_is_filled_and_its_tests_are_typed(project):
    project.write("kinds.py", KINDS)
    result = project.fill(BODIES)
    verdicts = {outcome.task.short_name: outcome.verdict for outcome in result.outcomes}
    assert verdicts == dict.fromkeys(BODIES, Verdict.VERIFIED)
    assert project.pytest().returncode == 0
    typed = project.run(
        "-m",
        "mypy",
        "--strict",
        "--cache-dir=/dev/null",
        "--no-site-packages",
        "--ignore-missing-imports",
        "--allow-untyped-decorators",
        ".",
    )
    assert typed.returncode == 0, typed.stdout


def test_new_code_follows_ruff_and_what_remains_is_listed(project):
    project.write(
        "pyproject.toml",
        """
        [tool.ruff.lint]
        select = ["E", "F", "I", "PT", "C4", "T20", "D103"]
        flake8-pytest-style.parametrize-names-type = "csv"
        [tool.ruff.format]
        quote-style = "single"
        """,
    )
    untidy = 'THEIRS   =   "left alone"\n'
    stub = (
        'def dashed(text):\n    """dashed("ab") -> "a-b"\n    """\n    raise NotImplementedError\n'
    )
    project.write("words.py", f"{untidy}\n\n{stub}")
    body = 'print(text)\nreturn   "-".join( text )'
    (outcome,) = project.fill({"dashed": [body]}, {"dashed": ["dashed('x') == 'x'"]}).outcomes
    assert project.read("words.py").startswith(untidy)
    assert project.read("words.py").endswith("    return '-'.join(text)\n")
    assert [w for w in outcome.warnings if "finding" in w] == [
        "`words.py:7` has a finding: `ruff: T201 `print` found`"
    ]


def test_an_issue_adds_a_function_and_exports_it_like_its_siblings(project):
    project.write("shop/__init__.py", 'from .tax import gross\n\n__all__ = ["gross"]\n')
    project.write("shop/tax.py", "def gross(net):\n    return net * 2\n")
    request = project.issue(
        "Add a way back",
        """
        In `shop/tax.py`, please add

        ```python
        def net(gross: float) -> float:
        ```

        so that `net(3.0)` returns `1.5`.
        """,
    )
    assert project.fill({"net": ["return gross / 2"]}, request=request).verdict is Verdict.VERIFIED
    assert project.read("shop/__init__.py") == (
        'from .tax import gross, net\n\n__all__ = ["gross", "net"]\n'
    )
    assert "1 passed" in project.pytest().stdout


def test_a_file_keeps_its_bom_line_ends_tabs_and_mode(project):
    saved = '\ufeffdef root(n):\r\n\t"""root(9) -> 3"""\r\n\t# keep me\r\n\t# TODO\r\n\tpass'
    project.write("script.py", saved.encode())
    (project.root / "script.py").chmod(0o755)
    project.fill({"root": ["if n < 0:\n    raise ValueError(n)\nreturn math.isqrt(n)"]})
    assert project.read("script.py") == (
        '\ufeffimport math\r\n\r\n\r\ndef root(n):\r\n\t"""root(9) -> 3"""\r\n\t# keep me\r\n'
        "\tif n < 0:\r\n\t\traise ValueError(n)\r\n\treturn math.isqrt(n)"
    )
    assert (project.root / "script.py").stat().st_mode & 0o777 == 0o755
