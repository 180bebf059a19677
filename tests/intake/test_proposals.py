"""A request for something new gives tasks or one question, and is no bug report."""

import time

import pytest

TAPE = """
Add `tape`? Widgets need a `__len__`, and a generator has none.

```python
import fancybar
from shop import tape

def letters(n):
    for k in range(n):
        yield "ab"[k]

roll = tape(letters(2), 2)
print(f"{len(roll)} left")  # prints "2 left"
print(next(roll))  # prints "a"
print(len(roll))  # prints 1

for letter in fancybar.show(tape(letters(2), 2)):
    pass
```
"""
TRIM = """
It would be handy to have trim for lists:

```python
def trim_start(items):
    return items[1:] if items and not items[0] else items

def trim_list(items):
    return trim_start(trim_start(items)[::-1])[::-1]
```

```python
trim_list([0, 4, 0])
# [4]
```
"""
PAIRS = "def pairs(text):\n    return [[a, b] for a, b in zip(text, text[1:])]\n"
LOOP = "```\nword = 'abcd'\nfor pair in pairs(word, step=2):\n"


def examples(task):
    return [str(example) for example in task.examples if example.source == "issue"]


def only_task(request):
    assert (request.question, request.report) == (None, None)
    (task,) = request.tasks
    return task


def only_question(request):
    assert (request.tasks, request.report) == ((), None)
    assert request.question.count("?") == 1
    return request.question


def test_drafts_are_added_under_their_own_names_with_the_helpers_that_they_call(shop):
    shop.write({"src/shop/listutils.py": "LIMIT = 1\n"})
    request = shop.issue("A trim() for any list", TRIM)
    assert request.report is None
    assert [(task.key, examples(task)) for task in request.tasks] == [
        ("src/shop/listutils.py::trim_start", []),
        ("src/shop/listutils.py::trim_list", ["trim_list([0, 4, 0]) == [4]"]),
    ]
    assert {task.change for task in request.tasks} == {"trim_list"}


def test_each_of_several_drafts_gets_its_own_example_though_an_aside_names_another(shop):
    drafts = "def up(n):\n    return n + 1\n\ndef down(n):\n    return n - 1"
    body = f"They read well:\n\n```\n{drafts}\n```\n\n```\n>>> up(1)\n2\n>>> down(5)\n4\n```\n\n"
    request = shop.issue("Proposal of steps", body + "Later, perhaps one called `leap`.")
    assert {task.name: examples(task) for task in request.tasks} == {
        "up": ["up(1) == 2"],
        "down": ["down(5) == 4"],
    }


def test_a_result_behind_the_dots_of_a_prompt_is_its_output(shop):
    body = "```\n>>> best([(1, 2)], key=itemgetter(1))\n... (1, 2)\n>>> best([\n... 3])\n3\n```"
    assert examples(only_task(shop.issue("Add best", body))) == [
        "from operator import itemgetter\nbest([(1, 2)], key=itemgetter(1)) == (1, 2)",
        "best([3]) == 3",
    ]


def test_a_name_in_lower_case_is_a_class_if_a_function_could_not_be_used_so(shop):
    request = shop.issue("Add `tape`?", TAPE)
    assert [task.key for task in request.tasks] == [
        f"src/shop/__init__.py::tape.{name}" for name in ("__init__", "__len__", "__next__")
    ]
    first = request.tasks[0]
    assert [(example.call, example.expected) for example in first.examples] == [
        ('f"{len(roll)} left"', '"2 left"'),
        ("str(next(roll))", '"a"'),
        ("len(roll)", "1"),
    ]
    assert not any("fancybar" in example.setup for example in first.examples)
    assert "def __iter__(self):\n        return self" in first.scaffold.code


@pytest.mark.parametrize(
    ("title", "use", "names"),
    [
        ("Add `ticks`", "next(t) == 0", ["ticks"]),
        ("Add `ticks`", "len(t) == 3", ["ticks"]),
        ("Add a class `ticks`", "len(t) == 3", ["ticks.__init__", "ticks.__len__"]),
    ],
)
def test_what_a_list_or_a_generator_can_do_needs_no_class(shop, title, use, names):
    request = shop.issue(title, f"```\nt = ticks(3)\nassert {use}\n```")
    assert [task.name for task in request.tasks] == names


@pytest.mark.parametrize(
    "use",
    ['>>> route("a/b").depth()\n2', 'r = route("a/b")\nassert r.depth() == 2'],
)
def test_a_class_in_lower_case_gains_a_method(repo, use):
    code = "class route:\n    def __init__(self, text):\n        self.text = text\n"
    repo.write({"route/__init__.py": "", "route/route.py": code})
    request = repo.issue("Feature request: how deep it is", f"```\n{use}\n```")
    assert only_task(request).key == "route/route.py::route.depth"


@pytest.mark.parametrize(
    ("rest", "call", "expected"),
    [
        (
            "    print(pair)\n\n['a', 'b']\n['c', 'd']\n```",
            "[pair for pair in pairs(word, step=2)]",
            "[['a', 'b'], ['c', 'd']]",
        ),
        (
            "    print(pair)\n# ['a', 'b']\n# ['c', 'd']\n```",
            "[pair for pair in pairs(word, step=2)]",
            "[['a', 'b'], ['c', 'd']]",
        ),
        (
            "    print(pair[0])\n```\nOutput:\n```\na\nc\n```",
            "[str(pair[0]) for pair in pairs(word, step=2)]",
            "['a', 'c']",
        ),
        ("    print(*pair)\n\na b\nc d\n```", 'printed.getvalue().rstrip("\\n")', "'a b\\nc d'"),
    ],
)
def test_a_loop_that_prints_is_an_example_with_its_output(repo, rest, call, expected):
    repo.write({"m.py": PAIRS})
    task = only_task(repo.issue("Give pairs a step parameter", f"Proposed:\n{LOOP}{rest}"))
    assert task.definition == "def pairs(text, step=None):"
    assert [(example.call, example.expected) for example in task.examples] == [(call, expected)]


@pytest.mark.parametrize("below", ["", "total = 0\n", "done()\n", "# and so on\n", "['a']\n...\n"])
def test_code_or_a_part_of_the_output_below_a_loop_is_no_result(repo, below):
    repo.write({"m.py": PAIRS})
    request = repo.issue("Add a `step` parameter to pairs", f"{LOOP}    print(pair)\n\n{below}```")
    assert "passes `step`" in only_question(request)


@pytest.mark.parametrize(
    ("title", "body", "asked", "answer", "head"),
    [
        (
            "Add a strict option to discount()",
            "Today it goes below zero:\n\n```\n>>> discount(1, 5)\n-4\n```",
            "What should `discount` do with `strict`?",
            "discount(1, 5, strict=True) raises ValueError",
            "def discount(price, percent, strict=False):",
        ),
        (
            "Capitals in a slug?",
            "I want `slugify('A')` to return 'A'. Could you add a parameter for this?",
            "What should the new parameter of `slugify` be called?",
            "slugify('B c', keep=True) == 'B-c'",
            "def slugify(title, keep=False):",
        ),
        (
            "Slugs are long",
            "It would be nice if `slugify` had an optional `limit` argument.",
            "What should `slugify` do with `limit`?",
            "slugify('abc', limit=2) == 'ab'",
            "def slugify(title, limit=None):",
        ),
    ],
)
def test_a_parameter_that_no_call_passes_gets_a_question_and_the_answer_settles_it(
    shop, title, body, asked, answer, head
):
    assert only_question(shop.issue(title, body)).startswith(asked)
    task = only_task(shop.issue(title, f"{body}\n\n{answer}"))
    assert (task.definition, examples(task)) == (head, [answer])


def test_a_constructor_that_takes_any_keyword_gains_the_one_that_is_asked_for(repo):
    methods = "    def __init__(self, *a, **k):\n        self.on = 0\n    def lock(self):\n"
    repo.write({"m.py": f"class Bag:\n{methods}        self.on = 1\n"})
    title = "Add an option to lock a Bag at once"
    body = "```\nb = Bag(load())\nb.lock()\n```\nOn one line:\n```\nb = Bag(load(), lock=True)\n```"
    assert "What should `Bag` do with `lock`?" in only_question(repo.issue(title, body))
    task = only_task(repo.issue(title, f"{body}\n\nBag(x=2, lock=True).on == 1"))
    assert [parameter.name for parameter in task.scaffold.parameters] == ["lock"]
    assert examples(task) == ["Bag(x=2, lock=True).on == 1"]


@pytest.mark.parametrize(
    "body",
    [
        "I'd love a `loud=True` argument that gives:\n\n```\n>>> slugify('a b')\n'A-B'\n```",
        "Add a `loud=True` flag, so that `slugify('a b')` returns `'A-B'`.",
    ],
)
def test_a_result_that_is_shown_for_a_parameter_is_of_a_call_that_passes_it(shop, body):
    task = only_task(shop.issue("Shouting slugs", body))
    assert examples(task) == ["slugify('a b', loud=True) == 'A-B'"]


@pytest.mark.parametrize(
    "lead", ["`loud=True` flag, since today I get", "`loud=False` flag to keep"]
)
def test_a_result_that_is_shown_for_the_old_call_stays_with_it(shop, lead):
    request = shop.issue("Shouting slugs", f"Add a {lead}:\n\n```\n>>> slugify('a')\n'a'\n```")
    assert "passes `loud`" in only_question(request)


def test_a_class_that_is_only_shown_in_use_gets_a_question_and_the_answer_settles_it(shop):
    title = "Idea: count the items"
    body = "```python\nmeter = Meter(things)\nslugify(meter)\nmeter.count  # how many\n```"
    assert "What should `meter.count` give" in only_question(shop.issue(title, body))
    answer = "m = Meter('ab')\nnext(m)\nm.count == 1"
    request = shop.issue(title, f"{body}\n\n{answer}")
    assert [(task.name, examples(task)) for task in request.tasks] == [
        ("Meter.__init__", [answer]),
        ("Meter.__next__", [answer]),
    ]


@pytest.mark.parametrize(
    ("title", "remark"),
    [
        ("Let discount accept a negative argument", ""),
        ("Add an argument check to discount", ""),
        ("Add a limit to the percent parameter of discount", ""),
        ("Change discount", "I need a `percent` argument that is a share."),
        ("Change discount", "I don't want a flag for it."),
        ("Change discount", "Or add an option for it."),
        ("discount is wrong", "We could add an option for the old way."),
    ],
)
def test_not_every_mention_of_a_parameter_asks_for_one(shop, title, remark):
    (task,) = shop.issue(title, f"`discount(200, 10)` should return 180. {remark}").tasks
    assert (examples(task), task.scaffold) == (["discount(200, 10) == 180"], None)


@pytest.mark.parametrize(
    ("title", "body"),
    [
        ("Crash in my_check()", "I want it to work.\n\n```\nmy_check(slugify(None))\n```"),
        ("Slugs of numbers", "It would be nice to get '1':\n\n```\n>>> slugify(1)\n```"),
        ("[Bug] add an option", "```\nprint(slugify('a  b'))\n```"),
    ],
)
def test_a_fault_is_still_a_report_though_it_is_put_as_a_wish(shop, title, body):
    assert "slugify(" in shop.issue(title, body).report.code


@pytest.mark.parametrize(
    "unit",
    ["add a ", "an `a` ", "add a `x=1` flag: ", "Cart(a, ", "Cart(). ", "for a in slugify(1):\n"],
)
def test_a_long_issue_of_half_wishes_is_read_in_time(shop, unit):
    start = time.process_time()
    request = shop.issue("Add an option to slugify", unit * (60_000 // len(unit)))
    assert request.tasks == ()
    assert time.process_time() - start < 20
