"""Whole-tree changes to folders that sandboxed code has written.

Such a tree may hold links, locked folders and any depth; coreutils copes with all three.
"""

import os
import shutil
import stat
import subprocess
from pathlib import Path


def remove(path: Path) -> None:
    try:
        if path.is_symlink() or not path.is_dir():
            path.unlink(missing_ok=True)
        else:
            shutil.rmtree(path)
    except (OSError, RecursionError):
        change("chmod", "u+rwX", path)
        change("rm", "-f", path)


def change(program: str, argument: str, *paths: Path) -> None:
    """Run chmod, chown or rm over trees, following no link inside them."""
    subprocess.run(
        [program, "-Rh" if program == "chown" else "-R", argument, "--", *paths],
        env={"PATH": os.environ.get("PATH", "") + os.pathsep + os.defpath},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        check=False,
    )


def open_to_all(path: Path, but: Path) -> bool:
    """Whether any uid can read `path`, given that it may pass through the folder `but`."""
    try:
        return bool(path.stat().st_mode & stat.S_IROTH or path == but) and all(
            folder == but or folder.stat().st_mode & stat.S_IXOTH
            for folder in {*path.parents, *path.resolve().parents}
        )
    except FileNotFoundError:
        return True
    except OSError:
        return False
