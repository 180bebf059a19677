"""Whether each model is on disk, or could be put there."""

import os
import shutil
from pathlib import Path
from typing import NamedTuple

from bot import model
from bot.doctor.finding import Finding, Level, amount
from bot.errors import StubwrightError
from bot.model import store
from bot.model.remote.address import Address
from bot.progress import Silent
from bot.settings import Settings, is_url


class Stock(NamedTuple):
    finding: Finding
    size: int = 0  # of the weights, if they run here and it is known


def used_by(settings: Settings) -> list[str]:
    critic = settings.critic_model if settings.strategy == "planner-coder-critic" else None
    return list(dict.fromkeys(filter(None, (settings.model, critic))))


def take_stock(spec: str, settings: Settings) -> Stock:
    try:
        return _remote(spec, settings) if is_url(spec) else _local(spec)
    except StubwrightError as error:
        return Stock(Finding("model", Level.FAULT, str(error)))


def _remote(url: str, settings: Settings) -> Stock:
    key = settings.key_for(url)
    Address(url, key.get_secret_value() if key else None)  # refuses what a run would
    text = f"The URL of {model.shown(url)} is well formed. The server was not contacted."
    return Stock(Finding("model", Level.NOTE, text))


def _local(spec: str) -> Stock:
    """`model.pull` is called only for what it will not fetch."""
    for entry in model.catalogue():
        if spec.lower() == entry.name or (spec.lower() == "auto" and entry.default):
            if not entry.on_disk:
                return _absent(entry.name, entry.size)
            return _present(entry.name, model.pull(entry.name, Silent()), entry.size)
    if os.path.lexists(spec) or not store._HUB_FILE.fullmatch(spec):
        return _present(spec, model.pull(spec, Silent()))
    kept = store._cache() / "hub" / spec
    return _present(spec, kept) if os.path.isfile(kept) else _absent(spec)


def _present(name: str, path: Path, least: int = 0) -> Stock:
    size = store.size_of(model.pull(str(path), Silent()))  # which checks how the file starts
    if size < least:
        raise StubwrightError(
            f"{path} is cut short. Delete it, and run `stubwright model pull {name}`."
        )
    return Stock(Finding("model", Level.OK, f"{name} is on disk: {amount(size)}."), size)


def _absent(name: str, size: int = 0) -> Stock:
    cache = store._cache()
    folder = next(folder for folder in (cache, *cache.parents) if os.path.lexists(folder))
    if not os.path.isdir(folder) or not os.access(folder, os.W_OK | os.X_OK):
        cause = f"{folder} is no folder that can be written"
    elif (free := shutil.disk_usage(folder).free) < size:
        cause = f"it takes {amount(size)}, and {folder} has {amount(free)} free"
    else:
        text = (
            f"{name} is not on disk, so the first run needs the model hub. "
            f"`stubwright model pull {name}` fetches it now."
        )
        return Stock(Finding("model", Level.WARNING, text), size)
    fix = "Set STUBWRIGHT_MODELS to a writable folder with room for it."
    return Stock(Finding("model", Level.FAULT, f"{name} cannot be stored: {cause}. {fix}"), size)
