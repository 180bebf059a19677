"""Getting a model and completing prompts with it. llama.cpp only ever runs in a child process."""

from collections.abc import Callable
from pathlib import Path

from bot.model.cpu import check_cpu
from bot.model.interface import Model
from bot.model.local import LocalModel
from bot.model.store import Entry, catalogue, obtain
from bot.progress import Progress
from bot.settings import Settings

__all__ = ["Entry", "Model", "catalogue", "open_model", "opener", "pull"]


def pull(spec: str, progress: Progress) -> Path:
    """Return the GGUF file that `spec` names, fetching it first if it is not on disk."""
    return obtain(spec, progress).path


def opener(settings: Settings) -> Callable[[str, Progress], Model]:
    """What opens `settings.model` or `settings.critic_model`."""
    return open_model


def open_model(spec: str, progress: Progress) -> Model:
    """Start the model that `spec` names. The caller closes it."""
    check_cpu()  # before a download that would be of no use
    file = obtain(spec, progress)
    progress.step(f"Loading {file.name}")
    return LocalModel(file.name, file.path)
