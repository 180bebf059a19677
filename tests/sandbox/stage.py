"""Folders, and a second process, for trying the sandbox under each identity."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import pytest

import bot
from bot.sandbox import folders
from bot.sandbox.command import Finished

HERE = Path(__file__).parent
ROOT = os.geteuid() == 0
ORDINARY_UID = 61234
IDENTITIES = ("own uid", "root kept", "ordinary user")


@cache
def public_python():
    """An interpreter that every uid can start."""
    for path in map(Path, [os.path.realpath(sys.executable), "/usr/bin/python3"]):
        if path.exists() and folders.open_to_all(path, path):
            check = [path, "-c", "import ctypes, sys; assert sys.version_info >= (3, 10)"]
            if subprocess.run(check, check=False).returncode == 0:
                return str(path)
    pytest.skip("needs a Python 3.10 or newer that every user can read")


class Stage:
    """`home` is the sandbox's; `outside` holds what it must leave alone."""

    def __init__(self, identity, host="plain"):
        if identity != "ordinary user" and not ROOT:
            pytest.skip("needs root")
        self.identity, self.host = identity, host
        self.python = public_python() if ROOT else os.path.realpath(sys.executable)
        self.base = Path(tempfile.mkdtemp()).resolve()
        self.home, self.outside = self.base / "home", self.base / "outside"
        self.scratch, self.copy = self.home / "scratch", self.home / "copy"
        for folder in (self.scratch, self.copy, self.outside, self.base / "locked" / "python"):
            folder.mkdir(parents=True)
        source, library = Path(bot.__file__).parent, self.base / "library" / "bot"
        shutil.copytree(source / "sandbox", library / "sandbox")
        shutil.copy(source / "errors.py", library)
        shutil.copy(HERE / "driver.py", self.base)
        shutil.copy(HERE / "acts.py", self.copy)
        (library / "__init__.py").touch()
        self.switch = {}
        if ROOT and identity == "ordinary user":
            self.switch = {"user": ORDINARY_UID, "group": ORDINARY_UID, "extra_groups": []}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        folders.remove(self.base)

    def hand_over(self):
        """Give everything to the identity, and open it to all, so that modes protect nothing."""
        folders.change("chmod", "a+rwX", self.base)
        (self.base / "locked").chmod(0o700)
        self.home.chmod(0o700)
        if self.switch:
            folders.change("chown", f"{ORDINARY_UID}:{ORDINARY_UID}", self.base)

    def start(self, *args, confined=True, network=False, **limits):
        # An interpreter out of a new uid's reach is what makes root keep its own.
        locked = [self.base / "locked" / "python"] if self.identity == "root kept" else []
        job = {
            "library": str(self.base / "library"),
            "home": str(self.home),
            "host": self.host,
            "root": self.identity != "ordinary user",
            "confined": confined,
            "network": network,
            "read": [str(path) for path in (self.copy, *locked)],
            "args": [str(arg) for arg in args],
            "limits": {"seconds": 30, **limits},
        }
        return self.spawn(self.base / "driver.py", json.dumps(job), stdout=subprocess.PIPE)

    def spawn(self, *args, **options):
        argv = [self.python, "-IS", *args]
        return subprocess.Popen(argv, cwd="/", env={"TOKEN": "s3cret"}, **self.switch, **options)

    def run(self, *args, **options):
        self.hand_over()
        return finish(self.start(*args, **options))


def finish(driver):
    return Finished(**json.loads(driver.communicate(timeout=60)[0]))
