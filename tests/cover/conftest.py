import pytest

from bot import cover, intake
from bot.change.write import write_changes
from bot.progress import Silent
from bot.settings import Settings


def no_model(spec, progress):
    raise AssertionError("the model was not needed")


@pytest.fixture
def covering(project):
    """Runs `cover` and writes its tests. By default the time is too short to ask a model."""

    def run(*targets, open_model=no_model, time_limit=80):
        sites, _ = intake.finished_sites(project.root, targets)
        settings = Settings(time_limit=time_limit)
        result = cover.run(project.root, sites, settings, Silent(), open_model=open_model)
        write_changes(project.root, result.changes)
        return result

    return run
