import pytest

from bot.environment import copying
from bot.environment.layout import Layout
from tests.environment.making import lay

WHERE = '[tool.setuptools.packages.find]\nwhere = ["lib"]'
POETRY = '[tool.poetry]\npackages = [{include = "acme", from = "lib"}]'
SETUP_CFG = "[options]\npackage_dir =\n    =lib"
SETUP_PY = "setup(package_dir={'': 'lib'})"

# The other files, the file in question, and its project, import root and module.
CASES = {
    "lone script": ({}, "tool.py", "", "", "tool"),
    "script in a folder": ({}, "scripts/tool.py", "", "scripts", "tool"),
    "flat": ({"shop/__init__.py": ""}, "shop/cart.py", "", "", "shop.cart"),
    "package itself": ({}, "shop/__init__.py", "", "", "shop"),
    "gap in a package": ({"shop/__init__.py": ""}, "shop/a/b.py", "", "", "shop.a.b"),
    "src": ({"src/shop/__init__.py": ""}, "src/shop/cart.py", "", "src", "shop.cart"),
    "module in src": ({}, "src/tool.py", "", "src", "tool"),
    "namespace in src": ({"src/a/b/__init__.py": ""}, "src/a/b/c.py", "", "src", "a.b.c"),
    "src as a package": ({"t.py": "from src.tool import f"}, "src/tool.py", "", "", "src.tool"),
    "stray init in src": (
        {"src/__init__.py": "", "src/shop/__init__.py": "", "t.py": "from shop import cart"},
        *("src/shop/cart.py", "", "src", "shop.cart"),
    ),
    "namespace by use": ({"t.py": "from app import (\n  a)"}, "app/a.py", "", "", "app.a"),
    "namespace by a sibling's use": (
        {"t.py": "import app.b", "app/b.py": ""},
        *("app/a.py", "", "", "app.a"),
    ),
    "namespace by relative import": ({"app/a.py": "from . import b"}, "app/a.py", "", "", "app.a"),
    "namespace by name": (
        {"pyproject.toml": '[project]\nname = "acme-tools"', "acme/tools/__init__.py": ""},
        *("acme/tools/a.py", "", "", "acme.tools.a"),
    ),
    "package in a plain folder": ({"py/shop/__init__.py": ""}, "py/shop/a.py", "", "py", "shop.a"),
    "folder that is no name": ({}, "my-tools/a.py", "", "my-tools", "a"),
    "setuptools": ({"pyproject.toml": WHERE}, "lib/acme/a.py", "", "lib", "acme.a"),
    "poetry": ({"pyproject.toml": POETRY}, "lib/acme/a.py", "", "lib", "acme.a"),
    "setup.cfg": ({"setup.cfg": SETUP_CFG}, "lib/acme/a.py", "", "lib", "acme.a"),
    "setup.py": ({"setup.py": SETUP_PY}, "lib/acme/a.py", "", "lib", "acme.a"),
    "project in a subfolder": (
        {"pyproject.toml": "", "backend/pyproject.toml": ""},
        *("backend/src/shop/a.py", "backend", "backend/src", "shop.a"),
    ),
    "application in a subfolder": (
        {"api/requirements.txt": ""},
        *("api/main.py", "api", "api", "main"),
    ),
    "a module named setup": (
        {"shop/__init__.py": "", "shop/setup.py": ""},
        *("shop/a.py", "", "", "shop.a"),
    ),
    "wrong types": ({"pyproject.toml": "tool = 3\nproject = []"}, "a.py", "", "", "a"),
}


def layout(repo, files):
    return Layout(lay(repo, files), copying.survey(repo).files)


@pytest.mark.parametrize("name", CASES)
def test_a_file_gets_the_name_that_its_project_uses(repo, name):
    files, path, *expected = CASES[name]
    found = layout(repo, {path: ""} | files)
    assert [found.project_dir(path), found.import_root(path), found.module_name(path)] == expected
    assert found.import_path([path])[0] == found.import_root(path)


def test_a_file_that_does_not_exist_yet_has_a_name(repo):
    found = layout(repo, {"src/shop/__init__.py": ""})
    names = [found.module_name(path) for path in ("src/shop/new.py", "fresh/new.py", "new.py")]
    assert names == ["shop.new", "fresh.new", "new"]


def test_a_script_can_import_the_package_in_src(repo):
    found = layout(repo, {"src/shop/__init__.py": "", "scripts/tool.py": ""})
    assert found.import_path(["scripts/tool.py"]) == ["scripts", "src", ""]


def test_a_declared_root_outside_the_repository_is_ignored(repo):
    found = layout(repo, {"pytest.ini": "[pytest]\npythonpath = .. /etc lib", "a.py": ""})
    assert found.import_path(["a.py"]) == ["", "lib"]
