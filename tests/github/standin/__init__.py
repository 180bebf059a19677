"""A stand-in for GitHub: its REST API and `git fetch` on loopback, over a real bare repository.

with GitHub(folder, {"shop.py": "..."}) as hub:
    hub.push("feature", {"shop.py": "..."})
    event = hub.label(hub.open_pull("feature"))
    environ = hub.environ(event, runner_temp)
"""

from tests.github.standin.hub import Event, GitHub
from tests.github.standin.server import Fault

__all__ = ["Event", "Fault", "GitHub"]
