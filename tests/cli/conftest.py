import shlex
from pathlib import Path

import numpy as np
import pytest

from nx_dcclp._cli import main


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    """Run in a directory whose only file is path.csv, the path graph a - b - c."""
    monkeypatch.chdir(tmp_path)
    Path("path.csv").write_text("from,to\na,b\nb,c\n")


@pytest.fixture
def run_command(capsys):
    """Provide a function that runs a command line in this process and returns its output.

    It first writes each keyword of `files` to a file of that name with the suffix .csv.
    """

    def run_command(line, status=0, **files):
        for name, text in files.items():
            Path(f"{name}.csv").write_text(text, "utf-8")
        with pytest.raises(SystemExit) as exit_info:
            main(shlex.split(line))
        output = capsys.readouterr()
        assert (exit_info.value.code or 0) == status, output.err
        return output

    return run_command


@pytest.fixture
def write_event_log(use_temporary_directory):
    """Write log.csv, with 200 random weighted and timed rows among the nodes 1 to 29."""
    rows = np.random.default_rng(0).integers(1, 30, (200, 4))
    np.savetxt("log.csv", rows, "%d", ",", header="from,to,count,day", comments="")
