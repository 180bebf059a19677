import pytest

from bot.errors import StubwrightError
from bot.settings import load_settings

TABLE = b"[tool.stubwright]\n"


def test_a_flag_or_input_wins_unless_it_is_blank():
    stored = b"\xef\xbb\xbf[tool.stubwright]\r\ntime-limit = 60\r\npush = 'never'\r\n"
    settings = load_settings(stored, {"time-limit": " 90 ", "push": "", "seed": None})
    assert (settings.time_limit, settings.push, settings.seed) == (90, "never", 0)


def test_variables_come_from_a_table_and_from_lines_which_win():
    stored = TABLE + b"env = { A = 'stored', DEBUG = true, PORT = 80 }"
    lines = '\ufeffA = x=y\r\n\r\n# a note\r\nexport B="two words"\nEMPTY='
    expected = {"A": "x=y", "DEBUG": "true", "PORT": "80", "B": "two words", "EMPTY": ""}
    assert load_settings(stored, {"env": lines}).env == expected


def test_the_environment_is_no_setting(monkeypatch):
    monkeypatch.setenv("MODEL", "other")
    assert load_settings(None, {}).model == "auto"


def test_a_key_comes_from_its_variable_unless_it_is_given(monkeypatch):
    monkeypatch.setenv("STUBWRIGHT_MODEL_KEY", "first\n")

    assert load_settings(None, {"model-key": ""}).model_key.get_secret_value() == "first"
    assert load_settings(None, {"model-key": "second"}).model_key.get_secret_value() == "second"


def test_printed_settings_show_no_secret():
    url = "https://me:hush@a.example"
    given = {"model": url, "critic-model": url, "model-key": "hush", "critic-model-key": "hush"}

    assert "hush" not in repr(load_settings(None, given))


@pytest.mark.parametrize(
    ("model", "own", "expected"),
    [
        ("https://A.example/v1#large", None, "main"),
        ("smollm2-135m", None, "main"),
        ("https://b.example/v1", None, None),
        ("https://a.example:8443/v1", None, None),
        ("http://a.example/v1", None, None),
        ("https://b.example/v1", "own", "own"),
    ],
)
def test_the_models_key_does_not_follow_the_critic_to_another_server(model, own, expected):
    critic = "https://a.example/v1#small"
    given = {"model": model, "critic-model": critic, "model-key": "main", "critic-model-key": own}

    key = load_settings(None, given).key_for(critic)

    assert (key and key.get_secret_value()) == expected


@pytest.mark.parametrize(
    ("stored", "given", "message"),
    [
        (None, {"time-limit": "soon"}, "time-limit is 'soon'. It should be a valid number"),
        (None, {"time-limit": "nan"}, "time-limit is 'nan'"),
        (None, {"push": "always"}, "'plausible', 'verified' or 'never'"),
        (TABLE + b"time-limit = 0", {}, "time-limit in pyproject.toml is 0"),
        (TABLE + b"seed = true", {}, "should be a number"),
        (TABLE + b"python = 3.10", {}, "in quotes"),
        (TABLE + b"time_limit = 5", {}, "Did you mean time-limit"),
        (TABLE + b"model = 'https://a.example'", {}, "decide where source is sent"),
        (TABLE + b"critic-model = 'http://a.example'", {}, "decide where source is sent"),
        (TABLE + b"model-key = 'abc'", {}, "STUBWRIGHT_MODEL_KEY"),
        (TABLE + b"critic-model-key = 'abc'", {}, "is a secret"),
        (None, {"strategy": "best"}, "'single-agent' or 'planner-coder-critic'"),
        (None, {"model-key": "a\nb"}, "model-key is not valid. It should be one word"),
        (None, {"env": "A=1\nhush"}, "env has no = in entry 2"),
        (None, {"env": "A B=1"}, "Use letters, digits and _"),
        (TABLE + b"env = ['A=1']", {}, "env in pyproject.toml must be a table"),
        (TABLE + b"env.A = 1.10", {}, "Put its value in quotes"),
        *(
            (None, {"env": f"{name}=x"}, f"cannot set {name}")
            for name in ("PATH", "HOME", "TMPDIR", "PYTHONPATH", "LD_PRELOAD")
        ),
        (TABLE + b"model =", {}, "not valid TOML"),
        (b"tool = 1", {}, "must be a table"),
        (b"a = " + b"[" * 5000, {}, "not valid TOML"),
        (TABLE.decode().encode("utf-16"), {}, "not UTF-8"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_setting_names_itself_and_the_fix(stored, given, message):
    with pytest.raises(StubwrightError, match=message):
        load_settings(stored, given)
