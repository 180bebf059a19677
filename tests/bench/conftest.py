import pytest

from bot import cli


@pytest.fixture
def bench(capsys, monkeypatch, tmp_path):
    """`stubwright bench ...` in a temporary folder. Returns its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        status = cli.main(["bench", *map(str, arguments)])
        return status, *capsys.readouterr()

    return command
