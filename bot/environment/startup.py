"""Arranges the import path at the start of every sandboxed Python.

This file is copied into the view and runs on the project's interpreter, from 3.8 on.
"""

from __future__ import annotations

import gc
import os
import site
import sys
from importlib.machinery import ModuleSpec, PathFinder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

PAUSE = "STUBWRIGHT_PAUSE"  # a variable: the modules to import before waiting for a line of input


def arrange(
    roots: list[str], sites: list[str], side: list[str], copies: dict[str, str], ours: str
) -> None:
    """Import from `roots`, the standard library, `sites` and `side`, in that order.

    `copies` maps original folders to their copies; `ours` is the folder of our own package.
    """
    sys.dont_write_bytecode = True
    early = _pause(os.environ.pop(PAUSE).split(), [*sites, *side]) if PAUSE in os.environ else {}
    standard = list(sys.meta_path)
    for folder in sites:
        site.addsitedir(folder)
    installed = [p if _under(p, sites) else _in_copy(p, copies) for p in sys.path]
    sys.path[:] = dict.fromkeys([*roots, *installed, *side])
    sys.meta_path[:] = [f if f in standard else _Hook(f, roots, copies) for f in sys.meta_path]
    sys.meta_path[:0] = [_Hide(ours), _Spawn()]
    if early is None or any(_is_shadowed(name, file) for name, file in early.items()):
        with open("/proc/self/cmdline", "rb") as command:  # `sys.argv` is not complete yet
            os.execv(sys.executable, command.read().split(b"\0")[:-1])
    if os.path.exists(os.path.join(side[0], "_stubwright", "watched")):
        __import__("_stubwright.reach")


def _pause(modules: list[str], folders: list[str]) -> dict[str, str] | None:
    """Returns the file of each top-level module that it imported, or None if an import failed."""
    known, path, finders, cwd = set(sys.modules), sys.path[:], sys.meta_path[:], os.getcwd()
    files: dict[str, str] | None
    sys.path += folders
    sys.meta_path.insert(0, _Spawn())
    try:
        for name in modules:
            __import__(name)
        new = {name: sys.modules[name] for name in sys.modules.keys() - known if "." not in name}
        files = {n: str(m.__file__) for n, m in new.items() if getattr(m, "__file__", None)}
    except Exception:
        files = None
    sys.path[:], sys.meta_path[:] = path, finders
    gc.freeze()  # pytest collects garbage as it ends, and these modules hold none
    os.read(0, 1)
    os.dup2(nothing := os.open(os.devnull, os.O_RDONLY), 0)
    os.close(nothing)
    os.chdir(cwd)  # it may have been made anew
    return files


def _is_shadowed(name: str, file: str) -> bool:
    """Whether a plain start would have imported another module of that name."""
    spec = PathFinder.find_spec(name, [os.getcwd(), *sys.path])
    return spec is not None and spec.origin not in (None, file)


class _Hook:
    """Makes an editable install's import hook find the copy instead of the original."""

    def __init__(self, finder: Any, roots: list[str], copies: dict[str, str]) -> None:
        self._finder, self._roots, self._copies = finder, roots, copies

    def __getattr__(self, name: str) -> Any:
        return getattr(self._finder, name)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        find = getattr(self._finder, "find_spec", None)
        spec: ModuleSpec | None = find(name, path, target) if find else None
        if spec is None or not spec.origin:
            return spec
        own = PathFinder.find_spec(name, self._roots if path is None else path)
        if own and own.origin and _under(own.origin, self._roots):
            return own
        copy = _in_copy(spec.origin, self._copies)
        if copy == spec.origin or not os.path.isfile(copy):
            return spec
        from importlib.util import spec_from_file_location

        return spec_from_file_location(name, copy)


class _Hide:
    """Keeps our package from being imported where it shares the project's environment."""

    def __init__(self, package: str) -> None:
        self._folder, self._name = os.path.split(package)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name != self._name:
            return None
        others = [entry for entry in sys.path if os.path.realpath(entry) != self._folder]
        spec = PathFinder.find_spec(name, others)
        if spec is None and len(others) < len(sys.path):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return spec


class _Spawn:
    """Has multiprocessing spawn its workers in place of a fork server, which needs a socket."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path) if name == "multiprocessing.context" else None
        if spec is not None:
            load = spec.loader.exec_module

            def load_and_change(module: Any) -> None:
                load(module)
                contexts = module._concrete_contexts
                if module._default_context._default_context is contexts.get("forkserver"):
                    module._default_context._default_context = contexts["spawn"]
                contexts["forkserver"] = contexts["spawn"]

            spec.loader.exec_module = load_and_change
        found: ModuleSpec | None = spec
        return found


def _under(path: str, folders: list[str]) -> bool:
    return (path + "/").startswith(tuple(folder + "/" for folder in folders))


def _in_copy(path: str, copies: dict[str, str]) -> str:
    real = os.path.realpath(path)
    for original, copy in copies.items():
        if _under(real, [original]) and os.path.exists(copy + real[len(original) :]):
            return copy + real[len(original) :]
    return path
