import functools
import http.server
import os
import sys
import threading

import pytest

from bot.environment import build, interpreter
from bot.environment.installer import Installer
from bot.errors import StubwrightError
from tests.environment.making import BACKEND, importable, lay, show, wheel, workspace
from tests.sandbox.stage import ROOT, public_python

PROJECT = '[project]\nname = "shop"\nversion = "1"\n'
LOCK = '[[package]]\nname = "dep"\nversion = "{}"\n'


def built(repo, files, path="a.py", **options):
    return workspace(lay(repo, files), path, build=True, **options)


@pytest.fixture(autouse=True)
def packages(wheels):
    for name in ("dep", "extra", "grouped", "linter"):
        wheel(wheels, name)
    wheel(wheels, "dep", "2.0")


def test_a_project_gets_dependencies_test_tools_and_generated_files(repo):
    files = {
        "backend/pyproject.toml": """
            [build-system]
            requires = []
            build-backend = "backend"
            backend-path = ["."]
            [project]
            name = "shop"
            dynamic = ["version"]
            dependencies = ["dep"]
            optional-dependencies.test = ["extra"]
            [dependency-groups]
            tests = ["grouped"]
            dev = ["linter"]
            [tool.uv]
            required-version = "==0.0.1"
        """,
        "backend/backend.py": BACKEND,
        "backend/uv.lock": LOCK.format("1.0"),
        "backend/src/shop/__init__.py": "from shop._version import version",
        "backend/src/shop/cart.py": "origin = 'repository'",
    }
    with built(repo, files, "backend/src/shop/cart.py") as space:
        assert space.notices == ()
        assert importable(space, "extra", "grouped", "linter") == ["extra", "grouped"]
        code = "import dep, shop.cart; print(dep.version, shop.version, shop.cart.origin)"
        assert show(space, code) == f"1.0 {build.PRETENDED_VERSION} repository"
        assert set(space.files) == {*files, "backend/src/shop/_version.py"}
    assert not (repo / "backend/src/shop/_version.py").exists()


@pytest.mark.parametrize(
    "tools",
    [
        'optional-dependencies.test = ["shop[cli]", "grouped"]',
        '[dependency-groups]\ntest = ["Shop[cli]", "grouped"]',
        '[dependency-groups]\ndev = [{include-group = "a_b"}, "grouped"]\na-b = ["shop[cli]"]',
        '[tool.uv]\ndev-dependencies = ["shop[cli]", "grouped"]',
    ],
)
def test_a_project_that_names_itself_gets_its_extras_and_no_namesake(repo, wheels, tools):
    wheel(wheels, "shop", "9.0")
    pyproject = f'{PROJECT}optional-dependencies.cli = ["extra"]\n{tools}'
    with built(repo, {"pyproject.toml": pyproject}) as space:
        assert importable(space, "shop", "extra", "grouped") == ["extra", "grouped"]


@pytest.mark.parametrize("files", [{"pyproject.toml": "[tool.mypy]"}, {"setup.cfg": "[mypy]"}])
def test_mypy_is_lent_where_it_is_configured_and_can_be_had(repo, wheels, files):
    with built(repo, files) as space:
        assert importable(space, "mypy", "pytest") == ["pytest"]
    wheel(wheels, "mypy")
    with built(repo, files) as space:
        assert importable(space, "mypy") == ["mypy"]
        assert "mypy" in space.lent


def test_a_poetry_application_is_installed_from_its_tables(repo):
    pyproject = """
        [tool.poetry]
        package-mode = false
        dependencies = {python = "^3.9", dep = "^1.0"}
        group.dev.dependencies.grouped = "*"
    """
    with built(repo, {"pyproject.toml": pyproject}) as space:
        assert show(space, "import dep, grouped; print(dep.version)") == "1.0"


def test_requirements_come_from_an_index_without_its_password(repo, tmp_path, monkeypatch):
    wheel(lay(tmp_path / "simple", {}) / "served", "served")
    authorizations = []

    class Index(http.server.SimpleHTTPRequestHandler):
        def log_message(self, *_):
            authorizations.append(self.headers["Authorization"])

    handler = functools.partial(Index, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.delenv("PIP_NO_INDEX")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("PIP_INDEX_URL", f"http://me:pw@127.0.0.1:{server.server_port}/simple")
        with built(repo, {"requirements.txt": "served\r\n".encode("utf-16")}) as space:
            assert importable(space, "served") == ["served"]
            assert "credentials in PIP_INDEX_URL" in space.notices[0]
        server.shutdown()
    assert set(authorizations) == {None}


def test_with_nothing_to_install_no_installer_starts(repo, monkeypatch):
    monkeypatch.delattr(Installer, "__enter__")
    ours = 'requires-python = ">={}.{}"\n'.format(*sys.version_info)
    pyproject = PROJECT + ours + 'optional-dependencies.test = ["pytest"]'
    with built(repo, {"pyproject.toml": pyproject}) as space:
        assert importable(space, "pytest") == ["pytest"]


def test_optional_parts_that_fail_leave_notices_and_the_rest(repo):
    pyproject = """dependencies = ["dep"]
        optional-dependencies.test = ["absent"]
        [dependency-groups]
        test = ["grouped"]
        [build-system]
        requires = []
        build-backend = "broken"
    """
    with built(repo, {"pyproject.toml": PROJECT + pyproject, "uv.lock": LOCK.format(9)}) as space:
        assert importable(space, "dep", "grouped") == ["dep", "grouped"]
        lock, extra, project = space.notices
    assert "locked versions could not be installed" in lock
    assert "the extra test" in extra
    assert "absent" in extra
    assert "could not be built" in project


def test_a_missing_dependency_names_itself_and_the_setup_setting(repo):
    with pytest.raises(
        StubwrightError, match=r"Cannot install requirements.txt: .*absent.*`python`.*`setup`"
    ):
        built(repo, {"requirements.txt": "dep\nabsent"})


def test_setup_has_pip_and_uv_but_no_secret_and_cannot_change_the_project(repo, monkeypatch):
    monkeypatch.setenv("GITHUB_TOKEN", "s3cret")
    setup = f"""
        pip install dep && uv pip install extra
        env > generated.txt
        echo changed > a.py; rm b.py; rm -r pkg; ln -s {repo}/pkg pkg
        touch {repo}/escaped || true
    """
    files = {"a.py": "a", "b.py": "b", "pkg/c.py": "c", "requirements.txt": "absent"}
    with built(repo, files, setup=setup.replace("\n", "\r\n")) as space:
        assert importable(space, "dep", "extra") == ["dep", "extra"]
        assert {path: (space.root / path).read_text() for path in files} == files
        assert not (space.root / "pkg").is_symlink()
        assert "VIRTUAL_ENV" in (variables := (space.root / "generated.txt").read_text())
        assert "s3cret" not in variables
    assert not (repo / "escaped").exists()


def test_setup_may_make_an_environment_of_its_own(repo):
    setup = "uv venv .venv && uv pip install --python .venv dep"
    with built(repo, {}, setup=setup) as space:
        assert importable(space, "dep") == ["dep"]


@pytest.mark.parametrize(
    ("setup", "seconds", "message"),
    [("echo no such tool; false\ntrue", 60, "no such tool"), ("sleep 20", 2, "ran out of time")],
)
def test_a_failing_setup_command_is_a_clear_error(repo, setup, seconds, message):
    with pytest.raises(StubwrightError, match=message):
        built(repo, {}, setup=setup, seconds=seconds)


@pytest.mark.skipif(not ROOT, reason="needs root")
def test_as_root_installing_and_testing_run_under_another_uid(repo, monkeypatch):
    monkeypatch.delenv("PIP_FIND_LINKS")
    monkeypatch.delenv("UV_PYTHON_INSTALL_MIRROR")
    wheel(lay(repo, {}) / "vendor", "dep")
    setup = "uv pip install vendor/*.whl; umask 077; id -u > uid"
    before = os.umask(0o077)
    try:
        with built(repo, {"a.py": ""}, setup=setup, python=public_python()) as space:
            space.write("new/b.py", b"")
            code = f"""
            import a, new.b, dep, os, pytest
            print(os.getuid(), open("{space.root}/uid").read())
            pytest.raises(PermissionError, os.chmod, dep.__file__, 0o777)"""
            testing, installing = show(space, code).split()
    finally:
        os.umask(before)
    assert testing == installing != "0"


def test_the_python_that_the_project_asks_for_is_used(repo):
    others = [v for v in interpreter.installed() if (3, 11) <= v != sys.version_info[:2]]
    if not others:
        pytest.skip("needs a second Python, 3.11 or newer")
    pyproject = PROJECT + 'dependencies = ["dep"]\nrequires-python = "=={}.{}.*"'.format(*others[0])
    with built(repo, {"pyproject.toml": pyproject}) as space:
        assert show(space, "import dep, sys; print(sys.version_info[:2])") == str(others[0])


def test_a_python_that_cannot_be_had_is_a_notice_unless_the_setting_names_it(repo):
    with built(repo, {".python-version": "# ours\r\n3.29.1\r\n"}) as space:
        assert space.version == sys.version_info[:2]
        assert "asks for Python 3.29, which cannot be had" in space.notices[0]
    with pytest.raises(StubwrightError, match=r"setting python asks for Python 3\.29"):
        built(repo, {}, python="3.29")
