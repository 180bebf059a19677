import pytest

from bot import intake

RAISE = "raise NotImplementedError"


def function(body, head="def f(x):"):
    return head + "".join(f"\n    {line}" for line in body.split("\n")) + "\n"


def method(body, head="class A:", name="f"):
    inner = function(body, f"def {name}(self):").replace("\n", "\n    ").rstrip()
    return f"{head}\n    def __init__(self):\n        self.x = 1\n    {inner}\n"


@pytest.mark.parametrize(
    "body",
    [
        RAISE,
        "raise NotImplemented",
        "return NotImplemented",
        f'{RAISE}("implement f")',
        f'{RAISE}("I\'ll do this tomorrow")',
        f'msg = "not implemented yet"\n{RAISE}(msg)',
        'raise Exception("TODO")',
        "# todo\nreturn 0",
        "return -1  # TODO(ann): sum the digits",
        "result = []\n# TODO: fill result\nreturn result",
        "return x  # TODO: implement",
        "return False  # placeholder",
        "# TODO\nyield from ()",
        "# implement later\npass",
        '"""TODO"""',
        '"""Square of x."""\npass',
        '"""Remove the duplicates."""',
        '"""Devuelve el doble."""',
        f'"""Return the total, ignoring unsupported items."""\n{RAISE}',
    ],
)
def test_a_stub_is_filled(repo, body):
    assert [(t.name, t.kind) for t in repo.scan(function(body)).tasks] == [("f", "fill")]


@pytest.mark.parametrize(
    "code",
    [
        method(f'"""Return the top. Must be implemented in O(1)."""\n{RAISE}'),
        method(f'""">>> Base().f()\n1\n"""\n{RAISE}', head="class Base:"),
        method(RAISE, head='class Paper:\n    """The abstract of a paper."""'),
        method(RAISE) + "class B(A):\n    def g(self):\n        return 1\n",
    ],
)
def test_a_method_that_only_resembles_a_base_is_filled(repo, code):
    assert [task.short_name for task in repo.scan(code).tasks] == ["f"]


@pytest.mark.parametrize(
    ("code", "reason"),
    [
        (function("pass"), "nothing says"),
        (function("pass", "def f(x) -> Any:"), "nothing says"),
        (function(f'{RAISE}("Windows only")'), "its own explanation"),
        (function(f'{RAISE}("not supported here")'), "not supported"),
        (function("return 30  # TODO: make this configurable"), "finished code"),
        (function("return x  # TODO: optimise"), "finished code"),
        (function(RAISE, "@singledispatch\ndef f(x):"), "dispatch"),
        (function(RAISE, "def test_f():"), "test code"),
        (function(RAISE) + function("return 1"), "later definition"),
        (f"try:\n    import f\nexcept ImportError:\n    def f(): {RAISE}\n", "fallback"),
        (method(RAISE, head="class A(Protocol):"), "protocol"),
        (method(RAISE, head="class A(metaclass=ABCMeta):"), "base class"),
        (method(RAISE, head="class SearchMixin:"), "base class"),
        (method(RAISE, head="class NullStore:"), "no-op"),
        (method(f'{RAISE}("Subclasses must implement this")'), "subclasses"),
        (method('"""Called when the size changes."""'), "hook"),
        (method("pass", name="on_close"), "hook"),
        (method(RAISE) + "class B(A):\n    def f(self):\n        return 1\n", "overrides"),
    ],
)
def test_a_deliberate_empty_body_is_skipped_with_its_reason(repo, code, reason):
    request = repo.scan(code)
    assert request.tasks == ()
    assert [reason in skipped.reason for skipped in request.skipped] == [True]


@pytest.mark.parametrize(
    "code",
    [
        function("return 0"),
        function("# the todo list starts empty\nreturn []"),
        function("return True  # TODO: remove after the next release"),
        function(f"if x:\n    {RAISE}\nreturn 1"),
        method("return NotImplemented", name="__eq__"),
    ],
)
def test_finished_code_is_not_mentioned(repo, code):
    request = repo.scan(code)
    assert (request.tasks, request.skipped) == ((), ())


def test_a_mixins_method_is_a_stub_if_all_its_users_inherit_it(repo):
    code = method(RAISE, head="class SearchMixin:") + "class Post(SearchMixin):\n    size = 1\n"
    assert [task.name for task in repo.scan(code).tasks] == ["SearchMixin.f"]


def test_a_subclass_is_found_through_an_alias_in_another_file(repo):
    subclass = "from m import A as Port\nclass B(Port):\n    def f(self):\n        return 1\n"
    repo.write({"b.py": subclass})
    assert [s.reason for s in repo.scan(method(RAISE)).skipped] == ["a subclass overrides it"]


def test_naming_a_function_overrides_the_doubt(repo):
    repo.write({"m.py": function("pass") + function("return x", "def g(x):")})
    tasks = intake.scan(repo.root, ["m.py::f", "m.py::g"]).tasks
    assert [(task.name, task.kind) for task in tasks] == [("f", "fill"), ("g", "revise")]


def test_a_todo_gives_guidance_and_examples(repo):
    (task,) = repo.scan(function("# TODO: double it, so f(2) -> 4\npass")).tasks
    assert task.description == "double it, so f(2) -> 4"
    assert list(map(str, task.examples)) == ["f(2) == 4"]


def test_a_definition_is_the_head_and_docstring_dedented(repo):
    code = f'class A:\n\t@cache\n\tdef f(self, x={{1: "a:"}}):\n\t\t"""Doc."""\n\t\t{RAISE}\n'
    (task,) = repo.scan(code).tasks
    assert task.definition == '@cache\ndef f(self, x={1: "a:"}):\n    """Doc."""'
    assert task.lines == (2, 5)
