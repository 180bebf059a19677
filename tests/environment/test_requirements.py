import pytest
from packaging.requirements import Requirement

from bot.environment import index, poetry, requirements
from bot.environment.manifest import Manifest
from tests.environment.making import lay


def plan(repo, files):
    return [(p.required, *p.arguments) for p in requirements.parts(Manifest(lay(repo, files), ""))]


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ("*", "a"),
        ("1.2.3", "a==1.2.3"),
        ("1.2.*", "a==1.2.*"),
        ("^1.2.3", "a>=1.2.3,<2"),
        ("^0.2.3", "a>=0.2.3,<0.3"),
        ("^0.0", "a>=0.0,<0.1"),
        ("^2.0b1", "a>=2.0b1,<3"),
        ("~1.2.3", "a>=1.2.3,<1.3"),
        ("~1", "a>=1,<2"),
        ("~=1.2", "a~=1.2"),
        (">= 1, != 1.5 <2", "a>=1,!=1.5,<2"),
        ("^1 || ^2", "a>=2,<3"),
        ({"version": "^1", "extras": ["x"], "python": "<3.9"}, "a[x]>=1,<2;python_version<'3.9'"),
        ({"git": "https://example.org/a", "tag": "v1"}, "a @ git+https://example.org/a@v1"),
    ],
)
def test_poetry_constraints_become_standard_ones(entry, expected):
    table = {"python": "^3.9", "a": entry, "b": {"version": "*", "optional": True}}
    assert list(map(Requirement, poetry.requirements(table))) == [Requirement(expected)]


def test_development_tools_are_installed_only_where_tests_have_no_list_of_their_own(repo):
    files = {"requirements.txt": "a", "requirements-dev.txt": "b"}
    main = (True, "-r", "requirements.txt")
    assert plan(repo, files) == [main, (False, "-r", "requirements-dev.txt")]
    assert plan(repo, {"tests/requirements.txt": "c"}) == [
        main,
        (False, "-r", "tests/requirements.txt"),
    ]


def test_an_extra_is_installed_if_a_file_to_be_worked_on_imports_all_of_it(repo):
    extras = "fast = ['ujson>=5']\nplots = ['ujson', 'matplotlib']\nall = ['shop[fast]']"
    files = {
        "pyproject.toml": f"[project]\nname = 'shop'\n[project.optional-dependencies]\n{extras}",
        "shop/io.py": "import shop\ntry:\n    import ujson\nexcept ImportError:\n    pass",
    }
    assert plan(repo, files) == []
    (part,) = requirements.parts(Manifest(repo, "", ["shop/io.py"]))
    assert (part.required, part.arguments[-2:]) == (False, ("--extra", "fast"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_requirements_file_reads_the_same_however_it_was_saved(repo, encoding):
    text = "# pinned\r\nA_b==1 \\\r\n  --hash=sha256:00\r\nc  # why\r\nd; os_name == 'nt'"
    lay(repo, {"requirements.txt": text.encode(encoding)})
    assert requirements.names(Manifest(repo, "")) == {"a-b", "c"}


def test_asking_only_for_our_tools_needs_no_installation_unless_they_are_capped(repo):
    assert plan(repo, {"requirements.txt": "pytest>=7\ncoverage\n"}) == []
    assert plan(repo, {"requirements.txt": "pytest<8"}) == [(True, "-r", "requirements.txt")]


def test_setup_py_is_asked_for_its_dependencies_and_test_extra(repo):
    files = {"setup.py": "setup(install_requires=['a'], extras_require={'tests': ['b']})"}
    assert plan(repo, files) == [(True, "-e", "."), (False, "-e", ".[tests]")]


def test_a_pipfile_is_installed_at_its_locked_versions(repo):
    files = {
        "Pipfile": '[packages]\na = "*"\n[dev-packages]\nb = ">=2"',
        "Pipfile.lock": '{"default": {"a": {"version": "==1.5"}}}',
    }
    assert plan(repo, files) == [(True, "a==1.5"), (False, "b>=2")]


def test_a_workspace_member_takes_the_registry_pins_of_the_lock_above_it(repo):
    lock = """package = [
        {name = "a", version = "1", source = {registry = "x"}},
        {name = "member", version = "1", source = {editable = "libs/member"}},
        {name = "forked", version = "1", source = {registry = "x"}},
        {name = "forked", version = "2", source = {registry = "x"}},
    ]"""
    assert requirements.pins(Manifest(lay(repo, {"uv.lock": lock}), "libs/member")) == ["a==1"]


@pytest.mark.parametrize("lock", ["<<<<<<< HEAD", "package = 3", "package = [{name = []}]"])
def test_a_broken_lock_file_pins_nothing(repo, lock):
    assert requirements.pins(Manifest(lay(repo, {"uv.lock": lock}), "")) == []


def test_index_variables_pass_without_credentials_and_nothing_else_does():
    found = index.from_environment(
        {
            "PIP_INDEX_URL": "https://me:p@ss@example.org/simple?token=t",
            "HTTPS_PROXY": "me:secret@proxy.example:3128",
            "PIP_FIND_LINKS": "/opt/a@b file:///opt/c%20d",
            "UV_INDEX_PRIVATE_PASSWORD": "secret",
            "GITHUB_TOKEN": "secret",
        }
    )
    assert found.variables == {
        "PIP_INDEX_URL": "https://example.org/simple",
        "UV_INDEX_URL": "https://example.org/simple",
        "HTTPS_PROXY": "proxy.example:3128",
        "PIP_FIND_LINKS": "/opt/a@b file:///opt/c%20d",
        "UV_FIND_LINKS": "/opt/a@b,file:///opt/c%20d",
    }
    assert found.stripped == ("PIP_INDEX_URL", "HTTPS_PROXY")
    assert list(map(str, found.readable)) == ["/opt/a@b", "/opt/c d"]


def test_tox_is_asked_only_where_nothing_else_lists_test_tools(repo):
    tox = "[testenv]\ndeps =\n  freezegun>=1  # why\n  py38: mock\n  -r{toxinidir}/x.txt\n"
    assert plan(repo, {"tox.ini": tox}) == [(False, "freezegun>=1")]
    assert plan(repo, {"requirements-dev.txt": "a"}) == [(False, "-r", "requirements-dev.txt")]


def test_groups_that_include_each_other_are_left_for_uv_to_refuse(repo):
    groups = 'test = [{include-group = "b"}]\nb = ["a", {include-group = "test"}]'
    assert plan(repo, {"pyproject.toml": f"[dependency-groups]\n{groups}"}) == [
        (False, "--group", "test")
    ]
