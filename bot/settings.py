"""One validated settings object, from flags or action inputs over `[tool.stubwright]`."""

import difflib
import os
import re
import tomllib
from collections.abc import Mapping
from typing import Any, Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError, field_validator

from bot.errors import StubwrightError

StrategyName = Literal[
    "auto",
    "direct",
    "agentcoder",
    "codecor",
    "adacoder",
    "guided",
    "single-agent",
    "planner-coder-critic",
]
# The settings that are secrets, and the environment variable that can give each.
KEY_VARIABLES = {
    "model-key": "STUBWRIGHT_MODEL_KEY",
    "critic-model-key": "STUBWRIGHT_CRITIC_MODEL_KEY",
}
# These steer the sandbox or the loader.
_REFUSED_VARIABLES = re.compile(
    r"PATH|HOME|TMPDIR|PYTHON(PATH|HOME|USERBASE|PLATLIBDIR|HASHSEED)|LD_.*|GLIBC_TUNABLES|GCONV_PATH"
)
_MAX_ENV_BYTES = 100_000


class Settings(BaseModel):
    """Each field is an action input, a flag and a key in pyproject.toml, in kebab case."""

    model_config = ConfigDict(
        alias_generator=lambda name: name.replace("_", "-"),
        populate_by_name=True,
        extra="forbid",
        frozen=True,
        validate_default=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=False,
        hide_input_in_errors=True,
    )

    model: str = Field(
        default="auto",
        repr=False,  # a URL may hold a password
        description="`auto`, a catalogue name, a `.gguf` path, `owner/repo/file.gguf` or the URL "
        "of an OpenAI-compatible server.",
    )
    model_key: SecretStr | None = Field(
        default=None, description="The key for that server. Prefer STUBWRIGHT_MODEL_KEY to a flag."
    )
    strategy: StrategyName = Field(default="auto", description="The method that writes the code.")
    critic_model: str | None = Field(
        default=None, repr=False, description="Another model for `planner-coder-critic`'s critic."
    )
    critic_model_key: SecretStr | None = Field(
        default=None, description="The key for the critic's server, if that is another one."
    )
    time_limit: float = Field(default=300, gt=0, le=86_400, description="Seconds for one function.")
    total_time_limit: float = Field(
        default=1800, gt=0, le=432_000, description="Seconds for one run."
    )
    push: Literal["plausible", "verified", "never"] = Field(
        default="verified", description="The lowest verdict that is written: or `never`."
    )
    label: str = Field(
        default="stubwright", min_length=1, description="The label that starts a run."
    )
    setup: str | None = Field(
        default=None, description="A shell command that installs the project's dependencies."
    )
    python: str | None = Field(
        default=None, description="The project's interpreter: a version such as `3.12`, or a path."
    )
    env: dict[str, str] = Field(
        default={},
        repr=False,
        description="A variable for the project's code and tests, as NAME=value. Not for secrets.",
    )
    seed: int = Field(default=0, ge=0, lt=2**31, description="The seed for sampling.")
    suite: str | None = Field(
        default=None,
        description=(
            "The benchmark to run: `builtin`, `repo`, `issues`, `humaneval`, `mbpp` or a JSONL "
            "file."
        ),
    )

    def key_for(self, url: str) -> SecretStr | None:
        """`model-key` serves the critic too, unless that would take it to another server."""
        if url == self.model:
            return self.model_key
        if url != self.critic_model:
            return None
        shared = not is_url(self.model) or _server(self.model) == _server(url)
        return self.critic_model_key or (self.model_key if shared else None)

    @field_validator("model_key", "critic_model_key")
    @classmethod
    def _refuse_odd_keys(cls, key: SecretStr | None) -> SecretStr | None:
        if key and not all("!" <= character <= "~" for character in key.get_secret_value()):
            raise ValueError("Input should be one word of ASCII characters, without `Bearer`")
        return key

    @field_validator("time_limit", "total_time_limit", "seed", mode="before")
    @classmethod
    def _refuse_booleans(cls, value: object) -> object:
        if isinstance(value, bool):
            raise ValueError("Input should be a number")
        return value

    @field_validator("python", mode="before")
    @classmethod
    def _refuse_bare_versions(cls, value: object) -> object:
        if isinstance(value, float):  # TOML reads 3.10 as 3.1
            raise ValueError('Input should be in quotes, such as "3.12"')
        return value


NAMES = tuple(name.replace("_", "-") for name in Settings.model_fields)


def load_settings(pyproject: bytes | None, overrides: Mapping[str, str | None]) -> Settings:
    """Combine a pyproject.toml with flags or inputs, which win unless they are blank."""
    stored = _stored(pyproject)
    keys = {name: os.environ.get(variable) for name, variable in KEY_VARIABLES.items()}
    given = _filled(keys) | _filled(overrides)
    values: dict[str, Any] = stored | given
    values["env"] = _variables(stored.get("env", {}), " in pyproject.toml")
    values["env"] |= _variables(given.get("env", {}), "")
    try:
        return Settings(**values)
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        where = "" if name in given else " in pyproject.toml"
        fix = problem["msg"].removeprefix("Value error, ").replace("Input", "It", 1)
        shown = "not valid" if name in KEY_VARIABLES else repr(values[name])
        raise StubwrightError(f"The setting {name}{where} is {shown}. {fix}.") from None


def is_url(model: str) -> bool:
    return "://" in model


def read_toml(name: str, data: bytes | None) -> dict[str, Any]:
    """Parse a project's TOML file; an absent one is empty."""
    try:
        return tomllib.loads((data or b"").decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise StubwrightError(f"{name} is not UTF-8, which TOML requires. Save it so.") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise StubwrightError(f"{name} is not valid TOML: {error}. Fix it.") from None


def _variables(given: object, where: str) -> dict[str, str]:
    """From a table, or from lines of `NAME=value`. An error never shows a value."""
    start = f"The setting env{where}"
    if isinstance(given, str):
        lines = [line.strip() for line in given.removeprefix("\ufeff").split("\n")]
        lines = [line.removeprefix("export ") for line in lines if line and line[0] != "#"]
        if bad := [number for number, line in enumerate(lines, 1) if "=" not in line]:
            raise StubwrightError(f"{start} has no = in entry {bad[0]}. Write NAME=value.")
        pairs = (line.partition("=") for line in lines)
        given = {name.strip(): _unquoted(value.strip()) for name, _, value in pairs}
    if not isinstance(given, dict) or len(str(given)) > _MAX_ENV_BYTES:
        raise StubwrightError(f"{start} must be a table of variables, of at most 100 kB.")
    for name, value in given.items():
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise StubwrightError(
                f"{start} has {name[:40]!r}. Use letters, digits and _ in a name."
            )
        if _REFUSED_VARIABLES.fullmatch(name):
            raise StubwrightError(f"{start} cannot set {name}, which the sandbox sets. Remove it.")
        if not isinstance(value, str | int) or "\0" in str(value):
            raise StubwrightError(f"{start} gives {name} no plain text. Put its value in quotes.")
    return {n: str(v).lower() if isinstance(v, bool) else str(v) for n, v in given.items()}


def _unquoted(value: str) -> str:
    return value[1:-1] if re.fullmatch(r"(['\"]).*\1", value) else value


def _filled(values: Mapping[str, str | None]) -> dict[str, str]:
    return {name: value.strip() for name, value in values.items() if value and value.strip()}


def _server(url: str) -> tuple[str, ...]:
    try:
        return urlsplit(url.lower())[:2]
    except ValueError:
        return (url,)


def _stored(pyproject: bytes | None) -> dict[str, Any]:
    tools = read_toml("pyproject.toml", pyproject).get("tool", {})
    table = tools.get("stubwright", {}) if isinstance(tools, dict) else None
    if not isinstance(table, dict):
        raise StubwrightError("tool.stubwright in pyproject.toml must be a table of settings.")
    for name in table:
        if name not in NAMES:
            close = difflib.get_close_matches(name.lower(), NAMES, n=1)
            fix = f"Did you mean {close[0]}?" if close else f"Use one of: {', '.join(NAMES)}."
            raise StubwrightError(f"Unknown setting {name!r} in pyproject.toml. {fix}")
        if name in KEY_VARIABLES:
            raise StubwrightError(
                f"The setting {name} is a secret, so it cannot be in pyproject.toml. Revoke that "
                f"key, and give the new one as an input or in {KEY_VARIABLES[name]}."
            )
        if name in ("model", "critic-model") and is_url(str(table[name])):
            raise StubwrightError(
                f"The setting {name} in pyproject.toml is a URL, which would let a file in the "
                "repository decide where source is sent. Give it as an input or a flag."
            )
    return table
