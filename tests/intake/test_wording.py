"""Text that looks like a request or an example, and is neither."""

import pytest

from bot.intake import examples_in

REQUEST = "Add `late_fee(days)`: two coins for each day past the seventh.\n\nlate_fee(9) -> 4\n\n"
HEADERS = [
    "2024-05-01 12:00:03,120 INFO {}",
    "… INFO {}",
    "DEBUG {}",
    "INFO:shop.jobs:{}",
    "[2024-05-01T12:00:03Z] [info] {}",
    "May  1 12:00:03 web1 shop[812]: {}",
    "I0501 12:00:03.120 812 jobs.py:44] {}",
    "2024-05-01 12:00:03.120 | SUCCESS  | shop.jobs:run:44 - {}",
    "web_1  | 12:00:03 {}",
    "[   12.345678] {}",
    "D/Shop( 812): {}",
    'time=1714564803 level=info msg="{}"',
    '{{"level": "info", "msg": "{}"}}',
]
MESSAGES = ["retry(attempts=3) -> True", "calling late_fee(12) for user 5", "late_fee(12) -> 0"]


def reading(request):
    assert request.question is None
    return [(t.key, t.definition, t.examples, t.unreadable) for t in request.tasks]


@pytest.mark.parametrize("message", MESSAGES)
@pytest.mark.parametrize(
    "form",
    [
        *(f"```\n{header}\n```" for header in HEADERS),
        *HEADERS,
        "```\n[worker-1] {}\n```",
        "```\nshop.jobs: {}\n```",
        "```\ninfo: {}\n```",
        "```log\n{}\n```",
        "From our logs:\n\n```\n{}\n```",
        "I saw `12:00:03 INFO {}` today.",
        "I saw this: 2024-05-01 12:00:03 INFO {}",
    ],
)
def test_a_log_changes_nothing(shop, form, message):
    logged = shop.issue("Add a late fee", REQUEST + form.format(message))
    assert reading(logged) == reading(shop.issue("Add a late fee", REQUEST))


@pytest.mark.parametrize(
    ("text", "example"),
    [
        ('f("12:00:03 INFO go(1)") -> 2', 'f("12:00:03 INFO go(1)") == 2'),
        ("At level DEBUG f(1) returns 2", "f(1) == 2"),
        ("WARNING: f(0) must raise ValueError", "f(0) raises ValueError"),
        (
            "```\nlevel = logging.INFO\nassert f(level) == 2\n```",
            "level = logging.INFO\nf(level) == 2",
        ),
        ("```\n# INFO: f(1) -> 2\n```", "f(1) == 2"),
        ("```\n1. f(1) -> 2\n```", "f(1) == 2"),
        ("```\n[x] f(1) -> 2\n```", "f(1) == 2"),
        ("```\nshop.money.f(1) -> 2\n```", "f(1) == 2"),
        ("```\n[1, 2] -> set()\n```", "f([1, 2]) == set()"),
        (">>> print(f(1))\nINFO go(1)", "str(f(1)) == 'INFO go(1)'"),
    ],
)
def test_an_example_about_logging_is_no_log(text, example):
    (found,), unreadable = examples_in(text, "f")
    assert (str(found), unreadable) == (example, ())


def test_a_sample_of_the_log_to_be_parsed_stays_in_the_description(shop):
    body = 'Add `level(line)` for our lines.\n\n12:00:03 INFO user_id=5\n\nlevel("x") -> None'
    (task,) = shop.issue("Levels", body).tasks
    assert "12:00:03 INFO user_id=5" in task.description + task.definition


@pytest.mark.parametrize(
    "text",
    [
        "`f(1)` liefert `2` nicht",
        "`f(1)` liefert `2`\nnicht.",
        "`f(1)` sollte `2` niemals liefern",
        "`f(1)` devuelve `2`, lo cual es incorrecto",
        "No es cierto que `f(1)` devuelve `2`.",
        "`f(1)` renvoie `2`, ce qui m'étonne",
        "`f(1)` возвращает `2`, но это ерунда",
        "`f(1)` は `2` を返しません。",
        "`f(1)` は `2` ではありません",
        "`f(1)`은 `2`를 반환하지 않습니다.",
        "f(1) 返回 2，这是错的。",  # noqa: RUF001
        "`f(0)` wirft `ValueError` zu Unrecht",
        "`f(1)` -> `2` stimmt kaum",
        "`f(1)` -> `2` ei pidä paikkaansa",
        "f(1) -> 2 (falsch)",
        "`f(1) == 2` es un disparate",
        '"a" -> "b" ist falsch',
        "`f(1)` returns `2`, which is absurd.",
        "It is not true that f(1) returns 2.",
    ],
)
def test_a_sentence_that_may_take_its_result_back_is_unreadable(text):
    examples, unreadable = examples_in(text, "f")
    assert (examples, len(unreadable)) == ((), 1)


@pytest.mark.parametrize(
    "text",
    [
        "`f(1)` liefert `2`. Das ist nicht schwer.",
        "Por ejemplo, `f(1)` devuelve `2` y `f(1)` da `2`.",
        "Z. B. `f(1)` gibt `2` zurück.",
        "Cuando lo llamo, `f(1)` devuelve `7`, pero debería devolver `2`.",
        "`f(1)`은 `2`를 반환합니다.",
        "例えば、`f(1)` は `2` になります。",
        "Caso límite: f(1) -> 2",
        "f(1) -> 2  # número pequeño",
        "f(1) -> 2 (smallest case)",
        "f(1) returns 2 because nothing is rounded.",
        "f(1) returns 2, which is the next number.",
        "Small positive numbers work: `f(1) == 2`.",
    ],
)
def test_a_sentence_that_says_nothing_against_its_result_is_read(text):
    examples, unreadable = examples_in(text, "f")
    assert (list(map(str, examples)), unreadable) == (["f(1) == 2"], ())


@pytest.mark.parametrize(
    "words",
    [
        "the join method called afterwards",
        "a method called afterwards",
        "a helper called repeatedly",
        "a function which should be called twice",
        "named arguments",
        "the so called magic",
        "a customer named bob",
        "a column called price",
    ],
)
def test_an_english_word_is_no_function(shop, words):
    body = f"It goes wrong with {words}."
    assert "What should the function be called" in shop.issue("Trouble", body).question
    assert [t.name for t in shop.issue("Fees", REQUEST + body).tasks] == ["late_fee"]


@pytest.mark.parametrize(
    ("words", "name"),
    [
        ("Add a function called double.", "double"),
        ("We need a small helper named multiply.", "multiply"),
        ("It should be called twin.", "twin"),
        ("Add a function called `twice`.", "twice"),
    ],
)
def test_a_word_that_is_given_as_the_name_is_one(shop, words, name):
    (task,) = shop.issue("Numbers", f"{words}\n\n2 -> 4").tasks
    assert [str(e) for e in task.examples] == [f"{name}(2) == 4"]


FIRST = "```\n>>> first_word(\"a b\")\n'a'\n```"
LAST = 'Add `last_word(text)`.\n\nlast_word("a b") -> "b"'


@pytest.mark.parametrize(
    "words",
    [
        "We already have first_word():",
        "I have `first_word(text)`:",
        "We've got `first_word`.",
        "There is a `first_word()` helper.",
        "`first_word()` already exists.",
        "`first_word(text)` is in the library.",
        "Last year Ann wrote first_word().",
        "The package ships with `first_word`.",
        "For reference, here is how `first_word` behaves:",
        "Ya tenemos la función `first_word`.",
        "Meillä on jo `first_word`.",
    ],
)
@pytest.mark.parametrize("title", ["Words", "Add last_word, like first_word"])
def test_a_function_that_is_said_to_exist_is_not_added(shop, title, words):
    request = shop.issue(title, f"{words}\n\n{FIRST}\n\n{LAST}")
    assert [(t.name, len(t.examples)) for t in request.tasks] == [("last_word", 1)]


def test_code_that_is_pasted_as_existing_is_not_added(shop):
    code = "```python\ndef first_word(text):\n    return text.split()[0]\n```"
    request = shop.issue("Words", f"This is what we use today:\n\n{code}\n\n{LAST}")
    assert [task.name for task in request.tasks] == ["last_word"]


@pytest.mark.parametrize("between", ["\n\n", "\n```\n\nThen:\n\n```python\n"])
def test_a_helper_of_the_pasted_draft_is_added(shop, between):
    helper, draft = (
        "def words(s):\n    return s.split()",
        "def last_word(s):\n    return words(s)[-1]",
    )
    request = shop.issue("Words", f"{LAST}\n\nMy code:\n\n```python\n{helper}{between}{draft}\n```")
    assert {task.name for task in request.tasks} == {"words", "last_word"}


def test_a_missing_function_that_is_all_there_is_gets_a_question(shop):
    request = shop.issue("Words", f"We already have first_word():\n\n{FIRST}")
    assert request.question.startswith("The repository has no `first_word`.")


@pytest.mark.parametrize(
    "words",
    [
        "",
        "Could we have `first_word` too?",
        "We don't have `first_word` yet.",
        "There is no `first_word`.",
        "`first_word` does not exist.",
        "`first_word(text)` gives the other end.",
        "And `first_word(text)`, for the start.",
        "We already have slugify(), so add first_word().",
    ],
)
def test_a_second_function_that_is_wanted_is_added(shop, words):
    request = shop.issue("Words", f"{LAST}\n\n{words}\n\n{FIRST}")
    assert {task.name for task in request.tasks} == {"first_word", "last_word"}
