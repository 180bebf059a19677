from dataclasses import asdict
from pathlib import Path

import pytest
import yaml

from bot import intake

FORM = Path(intake.__file__).parents[1] / "github/templates/issue-form.yml"


def examples(task):
    return [str(example) for example in task.examples if example.source == "issue"]


def rendered(**answers):
    """The body that GitHub makes of the form that we ship."""
    sections = []
    for field in yaml.safe_load(FORM.read_text("utf-8"))["body"]:
        attributes, text = field["attributes"], answers.get(field["id"], "")
        if "render" in attributes:
            text = f"```{attributes['render']}\n{text}\n```"
        sections.append(f"### {attributes['label']}\n\n{text or '_No response_'}")
    return "\n\n".join(sections)


def test_the_form_filled_with_its_own_placeholders(shop):
    fields = yaml.safe_load(FORM.read_text("utf-8"))["body"]
    answers = {f["id"]: f["attributes"].get("placeholder", "Return the minutes.") for f in fields}
    (task,) = shop.issue("Playlist length", rendered(**answers)).tasks
    assert (task.key, task.kind) == ("src/playlist/length.py::total_minutes", "add")
    assert task.definition == f'{answers["signature"]}\n    """Return the minutes."""'
    assert examples(task) == answers["examples"].splitlines()
    assert task.description == "Playlist length."


def test_the_form_filled_sloppily(shop):
    body = rendered(
        name="`add_vat()`",
        description="adds tax",
        examples="100 => 120\n10 = 12",
        file="shop.money",
    )
    (task,) = shop.issue("vat", body).tasks
    assert task.key == "src/shop/money.py::add_vat"
    assert examples(task) == ["add_vat(100) == 120", "add_vat(10) == 12"]


def test_the_form_with_only_its_required_fields_gets_a_question(shop):
    request = shop.issue("vat", rendered(name="add_vat", description="It adds the tax."))
    assert "What arguments does `add_vat` take" in request.question


@pytest.mark.parametrize(
    ("title", "body", "keys"),
    [
        ("implement initials", '"Ada King" should give "AK".', ["text.py::initials"]),
        ("Add Cart.count()", "assert Cart().count() == 0", ["cart.py::Cart.count"]),
        ("Add a property `size` to Cart", "`Cart().size` → 0", ["cart.py::Cart.size"]),
        ("Add shout(s)", 'Like `slugify(s)`, but shout("a") -> "A"', ["shout.py::shout"]),
        (
            "Booleans",
            "```\ndef test_yes():\n    assert as_bool('y') is True\n```",
            ["as_bool.py::as_bool"],
        ),
        (
            "Port to_kebab",
            'In JS toKebab("a") gives "a". to_kebab("A") -> "a"',
            ["to_kebab.py::to_kebab"],
        ),
        ("Add a function for the totient phi(n)", "totient(9) -> 6", ["totient.py::totient"]),
        ("Write a function for the number a(n)", "euler(3) -> 4", ["euler.py::euler"]),
        (
            "Add a helper for steps",
            "```\ndef up(n):\n    ...\n\ndef down(n):\n    'Take one off.'\n```\nup(1) -> 2",
            ["up.py::up", "up.py::down"],
        ),
        ("Masks", "Put in shop/p.py\nhide(1) -> 0\nshow(0) -> 1", ["p.py::hide", "p.py::show"]),
        (
            "Two",
            "`up(x)` adds one and so on\n`down(x)` takes one off",
            ["up.py::up", "up.py::down"],
        ),
        (
            "IVA",
            "Necesito una función `con_iva(p)`. con_iva(1) devuelve 2",
            ["con_iva.py::con_iva"],
        ),
        (
            "添加函数",
            "请添加函数 `sum_even(nums)`。sum_even([2]) 返回 2。",
            ["sum_even.py::sum_even"],
        ),
    ],
)
def test_the_functions_asked_for_and_not_those_mentioned(shop, title, body, keys):
    assert [t.key.removeprefix("src/shop/") for t in shop.issue(title, body).tasks] == keys


def test_a_capitalised_function_is_read_and_a_fences_language_is_not(shop):
    body = "```python\nassert Odd_Ones([1, 2, 3]) == [1, 3]\n```"
    (task,) = shop.issue("Write a python function to find the odd numbers", body).tasks
    assert task.name == "Odd_Ones"


def test_a_greeting_does_not_take_the_request_with_it(shop):
    (task,) = shop.issue("Mirror", "hi, can u add is_mirror(s) pls. ignores case and spaces").tasks
    assert task.definition.startswith("def is_mirror(s):")
    assert "ignores case and spaces" in task.definition + task.description


def test_a_signature_is_inferred_from_the_examples(shop):
    (task,) = shop.issue("Add pad", 'pad("a", width=3) -> "a  "\npad("b") -> "b"').tasks
    assert task.definition.startswith("def pad(text: str, width: int | None = None) -> str:")


def test_a_generators_examples_compare_its_items(shop):
    body = "evens(5) yields 0, 2, 4\nevens(0) -> []\nevens(3) yields (0, 2)"
    (task,) = shop.issue("Add evens(n: int) -> Iterator[int]", body).tasks
    assert examples(task) == ["list(evens(5)) == [0, 2, 4]", "list(evens(0)) == []"]
    assert task.unreadable == ("evens(3) yields (0, 2)",)


def test_a_pasted_draft_is_kept_with_its_imports(shop):
    draft = "def root(x):\n    return math.sqrt(x)"
    (task,) = shop.issue("Add root", f"```py\nimport math\n\n{draft}\n```\nroot(4) -> 2.0").tasks
    assert (task.draft, task.scaffold.imports) == (draft, ("import math",))


@pytest.mark.parametrize(
    "body",
    [
        "discount(200, 10) gives 190 instead of 180",
        "`discount(200, 10)` returns `190`, I expected `180`.",
        "discount(200, 10) == 190, should be 180",
        "Expected `discount(200, 10)` to be 180, got 190",
        "When I call discount with 200 and 10 I get 190 but I want 180.",
        "```\n>>> discount(200, 10)\n190\n```\nWould be nice to get 180 here.",
        "```\nprint(discount(200, 10))\n```\n**Expected**\n180\n\n**Actual behavior**\n190",
        "```\n>       assert discount(200, 10) == 180\nE       assert 190 == 180\n```",
    ],
)
def test_a_bug_report_gives_the_right_result_and_not_the_complaint(shop, body):
    (task,) = shop.issue("discount takes off too little", body).tasks
    assert (task.key, task.kind) == ("src/shop/money.py::discount", "revise")
    assert examples(task) == ["discount(200, 10) == 180"]


def test_a_bug_report_on_a_method_keeps_its_setup(shop):
    setup = 'cart = Cart()\ncart.add(Item("pen", 2.0, qty=3))'
    body = f"```python\n{setup}\ncart.total()  # 2.0, should be 6.0\n```"
    (task,) = shop.issue("Cart.total ignores quantity", body).tasks
    assert (task.name, examples(task)) == ("Cart.total", [f"{setup}\ncart.total() == 6.0"])


def test_a_change_keeps_the_docstrings_examples_except_for_the_same_call(shop):
    for call, count in (('parse_price("4")', 2), ("parse_price('3.50')", 1)):
        (task,) = shop.issue("Make parse_price give cents", f"{call} -> 350").tasks
        assert len(task.examples) == count


@pytest.mark.parametrize(
    ("title", "body", "asked"),
    [
        ("Make it faster", "the site is slow", "What should the function be called"),
        ("Add tidy(items)", "", "What should `tidy` do?"),
        ("Add to_roman(n)", "to_roman(4) -> IV", "I could not read `to_roman(4) -> IV`"),
        ("slugify doubles dashes", ">>> slugify('a  b')\n'a--b'", "`slugify` do differently?"),
        (
            "Remove slugify",
            "We use `slugify` nowhere, so delete it from the docs too.",
            "differently",
        ),
        ("discount bug", "discount(5, 1) -> 4\ndiscount(5, 1) -> 4.95", "could not read"),
        ("Change slugify", 'slugify(titel="a b") -> "a_b"', "Did you mean `title`?"),
        ("Change slugify", 'slugify("a b", "_") -> "a_b"', "What is the new parameter called?"),
        ("Add a class `Shelf(size)`", "It holds books.", "How is `Shelf` used?"),
        ("Add a class Box(Crate)", "Box().size() == 0", "Where does `Crate` come from?"),
        ("Add a dataclass Box", "Box(1).size == 1", "Which fields does `Box` have?"),
        ("Add Shelf.size()", "Shelf().size() == 0", "Where is the class `Shelf`?"),
    ],
)
def test_too_little_gives_one_specific_question(shop, title, body, asked):
    request = shop.issue(title, body)
    assert request.tasks == ()
    question = request.question or request.report.question
    assert asked in question
    assert question.count("?") == 1


@pytest.mark.parametrize(
    "path",
    [
        "../up.py",
        "src/../../up.py",
        "/etc/a.py",
        "~/a.py",
        "C:\\a.py",
        "..\\a.py",
        "out/a.py",
        ".git/hooks/a.py",
        ".github/a.py",
        "src/shop/text.py/a.py",
    ],
)
@pytest.mark.parametrize("in_form", [False, True])
def test_a_target_stays_inside_the_repository(shop, tmp_path, path, in_form):
    (shop.root / "out").symlink_to(tmp_path)
    form = rendered(name="twice", examples="twice(1) == 2", file=path)
    request = shop.issue("New", form if in_form else f"Add `twice(x)` to `{path}`. twice(1) -> 2")
    assert request.tasks == ()
    assert "Which `.py` file" in request.question


@pytest.mark.parametrize(
    "hidden",
    [
        "<!-- def secret(x): return 1\ntwice(1) -> 'secret' -->",
        "<!--\n```python\ndef secret(x): ...\n```\n-->",
        "<!-- never closed\n\nAdd `secret(x)`",
        "<!\u200b-- secret -->",
        "\n[//]: # (add secret(x) too)",
        "![secret](a.png)",
        '[the docs](https://example.com "secret")',
        '<span title="secret">see above</span>',
        "\n[unused]: https://example.com 'secret'",
        "```text secret\n```",
        "~~twice(1) -> 'secret'~~",
        "".join(chr(0xE0000 + ord(letter)) for letter in "secret"),
    ],
)
def test_hidden_text_reaches_no_part_of_a_task_by_either_route(shop, hidden):
    body = f"It doubles a number. tw\u200bice(2) -> 4\n{hidden}"
    (task,) = shop.issue("Add twice(x) <!-- secret -->", body).tasks
    task = intake.with_comment(task, f"Keep it short.\n{hidden}", "ann")
    assert examples(task) == ["twice(2) == 4"]
    assert "secret" not in repr(asdict(task))
    assert "\\U000e" not in repr(asdict(task))


def test_a_terminals_colour_codes_are_dropped_whole(shop):
    (task,) = shop.issue("Add twice(x)", "\x1b[1;32mtwice(2)\x1b[0m -> \x1b[33m4\x1b[m").tasks
    assert examples(task) == ["twice(2) == 4"]


def test_a_comment_inside_code_is_shown_and_so_is_kept(shop):
    (task,) = shop.issue("Add untag(s)", '`untag("<!-- x -->a")` -> `"a"`').tasks
    assert examples(task) == ['untag("<!-- x -->a") == "a"']


def test_a_comment_adds_examples_and_guidance_but_not_what_it_quotes(shop):
    (task,) = intake.scan(shop.root).tasks
    text = '> initials("a") == "wrong"\n\n/stubwright Skip titles.\ninitials("Dr Al") -> "A"'
    task = intake.with_comment(task, text, "ann")
    assert [(str(e), e.author) for e in task.examples] == [('initials("Dr Al") == "A"', "ann")]
    assert task.description == "Skip titles."


def test_a_comment_names_a_function_only_as_code(shop):
    def named(text):
        return [t.name for t in intake.functions_named(shop.root, ["src/shop/cart.py"], text)]

    assert named("`total` is off") == ["Cart.total"]
    assert named("a total mess") == []


@pytest.mark.parametrize("mark", ["`", ""])
def test_the_second_function_of_a_list_is_not_dropped(shop, mark):
    request = shop.issue(f"Add {mark}double(n){mark} and {mark}triple(n){mark}", "double(2) -> 4")
    assert request.question.startswith("What should `triple` do?")


@pytest.mark.parametrize(
    ("code", "title", "body", "name"),
    [
        ("def total(xs):\n    return sum(xs)\n", "Add sum", "sum(1, 2) -> 3", "sum"),
        ("from math import *\nHALF = gcd(2, 4)\n", "Add gcd", "gcd(4, 6) -> 2", "gcd"),
        (
            "def cube(n):\n    return pow(n, 3)\n",
            "Add square",
            "```py\nfrom math import pow\ndef square(n):\n    return pow(n, 2)\n```",
            "pow",
        ),
    ],
)
def test_nothing_new_hides_a_name_that_the_file_borrows(repo, code, title, body, name):
    body += "\n\nPut it in sums.py."
    repo.write({"sums.py": code})
    assert f"`sums.py` already uses the name `{name}`" in repo.issue(title, body).question
    repo.write({"sums.py": "LIMIT = 1\n"})
    assert [task.path for task in repo.issue(title, body).tasks] == ["sums.py"]


@pytest.mark.parametrize(
    ("code", "path"),
    [
        ("from tabulate import TableFormat\n", "tabulate_helpers.py"),
        ("if True:\n    import os, tabulate as t\n", "tabulate_helpers.py"),
        ("\ufeffimport tabulate.formats\r\n", "tabulate_helpers.py"),
        ("from os import tabulate\nimport tabulates  # not tabulate\n", "tabulate.py"),
    ],
)
def test_a_new_module_does_not_hide_a_library_that_is_in_use(repo, code, path):
    repo.write({"app.py": code})
    assert [task.path for task in repo.issue("Add tabulate", "tabulate([]) -> ''").tasks] == [path]


def test_a_named_file_may_share_a_standard_modules_name_only_inside_a_package(shop):
    request = shop.issue("Add mid", "Put it in statistics.py. mid([1]) -> 1")
    assert "would hide Python's own module" in request.question
    (task,) = shop.issue("Add mid", "Put it in src/shop/statistics.py. mid([1]) -> 1").tasks
    assert task.path == "src/shop/statistics.py"
