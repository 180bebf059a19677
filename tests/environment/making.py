"""Small repositories, wheels and environments, made without an index."""

import subprocess
import sys
import zipfile
from textwrap import dedent

from bot.environment.workspace import Quota, Workspace
from bot.progress import Silent
from bot.settings import Settings

# A build backend in the project's own folder, so that building needs no download.
BACKEND = """
import os, zipfile

def build_editable(folder, config_settings=None, metadata_directory=None):
    version = os.environ["SETUPTOOLS_SCM_PRETEND_VERSION"]
    open("src/shop/_version.py", "w").write(f"version = {version!r}")
    open("src/shop/cart.py", "w").write("origin = 'rewritten by the build'")
    name = f"shop-{version}-py3-none-any.whl"
    with zipfile.ZipFile(f"{folder}/{name}", "w") as wheel:
        info = f"shop-{version}.dist-info"
        wheel.writestr("shop.pth", os.path.abspath("src"))
        metadata = f"Metadata-Version: 2.1\\nName: shop\\nVersion: {version}"
        wheel.writestr(f"{info}/METADATA", metadata)
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true")
        wheel.writestr(f"{info}/RECORD", "")
    return name
"""


def lay(root, files):
    root.mkdir(parents=True, exist_ok=True)
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        data = content if isinstance(content, bytes) else dedent(content).encode()
        (root / path).write_bytes(data)
    return root


def wheel(folder, name, version="1.0", code="", requires=""):
    folder.mkdir(exist_ok=True)
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as archive:
        info = f"{name}-{version}.dist-info"
        archive.writestr(f"{name}.py", code or f"version = {version!r}")
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        archive.writestr(
            f"{info}/METADATA", metadata + (requires and f"Requires-Dist: {requires}\n")
        )
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{info}/RECORD", "")


def venv(folder, packages, python=sys.executable, options=()):
    """Make a virtual environment that holds these files. Returns its site-packages."""
    subprocess.run([python, "-m", "venv", "--without-pip", *options, folder], check=True)
    return lay(next(folder.glob("lib/*/site-packages")), packages)


def workspace(root, *paths, build=False, sandboxed=True, seconds=120, **settings):
    options = {"build": build, "sandboxed": sandboxed, "seconds": seconds}
    return Workspace(root, Settings(**settings), Silent(), paths=paths, **options)


def run(space, *args, **options):
    with space.scratch() as scratch:
        return space.python(args, scratch=scratch, limits=Quota(60), **options)


def show(space, code):
    """What the code prints; it must succeed."""
    finished = run(space, "-c", dedent(code))
    assert finished.status == 0, finished.output
    return finished.output.strip()


def importable(space, *names):
    code = f"""
    for name in {names!r}:
        try: print(__import__(name).__name__)
        except ModuleNotFoundError: pass"""
    return show(space, code).split()
