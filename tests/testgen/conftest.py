import textwrap
from contextlib import ExitStack

import pytest

from bot import intake
from bot.budget import Budget
from bot.environment.workspace import Workspace
from bot.progress import Silent
from bot.runs.bodies import BodyRunner
from bot.runs.versions import Tree
from bot.settings import Settings
from bot.transcript import Transcript


@pytest.fixture
def runner_for(project):
    """Gives a runner for one function of a module."""
    with ExitStack() as stack:

        def make(code, name, sandboxed=True):
            project.write("lib.py", textwrap.dedent(code))
            (task,) = intake.scan(project.root, [f"lib.py::{name}"]).tasks
            workspace = Workspace(
                project.root, Settings(), Silent(), paths=["lib.py"], sandboxed=sandboxed
            )
            tree = Tree(stack.enter_context(workspace), ())
            return BodyRunner(tree, task, Budget(60), Transcript(None))

        yield make
