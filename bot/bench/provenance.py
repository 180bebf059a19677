"""What a row depends on besides its task: the model, the settings, our code and the machine."""

import hashlib
import os
import platform
import re
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import bot
from bot.bench.problem import digest_of
from bot.bench.rows import Setup
from bot.model import Model, pull
from bot.progress import Progress
from bot.settings import Settings

OpenModel = Callable[[str, Progress], Model]

# They cannot change an answer.
_ABOVE_THE_PIPELINE = ("bench", "github", "report", "cli")


def identify(
    suite: str, settings: Settings, examples: bool, open_model: OpenModel, progress: Progress
) -> Setup:
    """Opens the model, because only that tells what `auto` or a server stands for."""
    with closing(open_model(settings.model, progress)) as model:
        name = model.name
    weights = None
    if _is_file(settings.model):
        with pull(settings.model, progress).open("rb") as file:
            weights = hashlib.file_digest(file, "sha256").hexdigest()[:12]
    critic = None
    if settings.critic_model:
        with closing(open_model(settings.critic_model, progress)) as model:
            critic = model.name
    return Setup(
        suite=suite,
        model=name,
        weights=weights,
        critic_model=critic,
        strategy=settings.strategy,
        seed=settings.seed,
        time_limit=settings.time_limit,
        examples=examples,
    )


def build() -> str:
    """A hash of the code and prompts between a request and its result."""
    package = Path(bot.__file__).parent
    paths = sorted(p.relative_to(package) for p in package.rglob("*") if p.suffix in (".py", ".j2"))
    return digest_of(
        *(
            (path.as_posix(), (package / path).read_bytes())
            for path in paths
            if path.parts[0] not in _ABOVE_THE_PIPELINE
        )
    )


def machine() -> str:
    name = platform.machine()
    with suppress(OSError):
        if found := re.search(r"(?m)^model name\s*: *(.+)", Path("/proc/cpuinfo").read_text()):
            name = found[1].strip()
    return f"{len(os.sched_getaffinity(0))} cores of {name}"


def _is_file(spec: str) -> bool:
    return spec.lower().endswith(".gguf") and "://" not in spec
