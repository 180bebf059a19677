"""Getting a model and completing prompts with it. llama.cpp only ever runs in a child process."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bot.errors import StubwrightError
from bot.model.cpu import check_cpu
from bot.model.interface import Model
from bot.model.limits import limits_of
from bot.model.local import LocalModel
from bot.model.remote.address import Address
from bot.model.store import Entry, at_hand, catalogue, obtain
from bot.model.wire import Complete
from bot.progress import Progress
from bot.settings import Settings, is_url

__all__ = [
    "Entry",
    "Model",
    "catalogue",
    "disclosure",
    "early_opener",
    "expect",
    "hang_of",
    "limits_of",
    "open_model",
    "opener",
    "pull",
    "shown",
]


def pull(spec: str, progress: Progress) -> Path:
    """Return the GGUF file that `spec` names, fetching it first if it is not on disk."""
    return obtain(spec, progress).path


def opener(settings: Settings) -> Callable[[str, Progress], Model]:
    """What opens `settings.model` or `settings.critic_model`, be it a file or a URL."""

    def open_either(spec: str, progress: Progress) -> Model:
        if not is_url(spec):
            return open_model(spec, progress)
        from bot.model.remote.model import RemoteModel  # the SDK is slow to import

        key = settings.key_for(spec)
        address = Address(spec, key.get_secret_value() if key else None)
        progress.step(f"Connecting to the model server at {address.host}")
        return RemoteModel(address, progress, settings.total_time_limit, settings.time_limit)

    return open_either


@contextmanager
def early_opener(settings: Settings) -> Iterator[Callable[[str, Progress], Model]]:
    """As `opener`, but a model that is on disk loads from now on, beside the caller's work."""
    open_later, loading = opener(settings), dict[str, LocalModel]()
    with suppress(StubwrightError):  # it is raised again if the model is needed
        if file := at_hand(settings.model):
            check_cpu()
            loading[settings.model] = LocalModel(file.name, file.path)

    def open_either(spec: str, progress: Progress) -> Model:
        if spec not in loading:
            return open_later(spec, progress)
        progress.step(f"Loading {loading[spec].name}")
        return loading.pop(spec).loaded()

    try:
        yield open_either
    finally:
        for model in loading.values():
            model.close()


def shown(spec: str) -> str:
    """`spec` as it may be printed or stored: of a URL, only the model's name and the host."""
    if not is_url(spec):
        return spec
    address = Address(spec)
    return f"{address.model or 'the model'} at {address.host}"


def disclosure(model: Model) -> str | None:
    """What a report must say about where the source went, unless it stayed here."""
    return getattr(model, "disclosure", None)


def expect(model: Model, request: Complete) -> bool:
    """Tell of a request that will follow the next. Returns whether it answers both at once."""
    tell = getattr(model, "expect", None)
    return bool(tell and tell(request))


def hang_of(model: Model) -> str | None:
    """What to say if its last calls ended only because their time did, with no word from it."""
    return getattr(model, "hang", None)


def open_model(spec: str, progress: Progress) -> Model:
    """Start the local model that `spec` names. The caller closes it."""
    check_cpu()  # before a download that would be of no use
    file = obtain(spec, progress)
    progress.step(f"Loading {file.name}")
    return LocalModel(file.name, file.path).loaded()
