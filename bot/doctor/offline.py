"""A workspace that installs nothing, and tells what its interpreter lacks."""

from collections.abc import Sequence

from bot.environment import declared, lending, requirements
from bot.environment.environment import Environment
from bot.environment.interpreter import Interpreter
from bot.environment.manifest import Manifest
from bot.environment.view import View
from bot.environment.workspace import Workspace
from bot.settings import Settings


class WouldInstallError(Exception):
    """The project's tests cannot run without a download."""


class OfflineWorkspace(Workspace):
    interpreter: str  # as a person would name it
    missing: Sequence[str]  # the declared dependencies that are not installed

    def _prepare(
        self, environment: Environment, settings: Settings, paths: Sequence[str], build: bool
    ) -> None:
        def decline(tools: list[str], view: View, python: Interpreter) -> None:
            them = "it" if len(tools) == 1 else "them"
            text = (
                f"A run would fetch {' and '.join(tools)} for {python.label}, which needs a "
                f"package index. To avoid that, install {them} in the project's environment."
            )
            if "pytest" in tools:
                raise WouldInstallError(text)
            environment.notice(text)

        environment._install_aside = decline  # type: ignore[method-assign]
        super()._prepare(environment, settings, paths, build)
        manifest = Manifest(self.root, self.project_dir(paths[0]), paths)
        python = environment.adopt([manifest], settings)
        where = f"in {python.scripts.parent}" if python.scripts else f"at {python.binary}"
        self.interpreter = f"{python.label} {where}"
        present = {*python.distributions(), *lending.TOOLS, lending.DJANGO_PLUGIN}
        self.missing = sorted(requirements.names(manifest) - present)
        of_a_run = declared.not_run(manifest, self.version)  # it tells how new code was checked
        self.notices = tuple(notice for notice in self.notices if notice != of_a_run)
