"""The examples in the README and the docs, run in a directory with only the docs' own data."""

import doctest
import os
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
DOCTEST_FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def collect_code_blocks(language):
    blocks = {
        page.name: re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)
        for page in PAGES
    }
    return [pytest.param("\n".join(found), id=name) for name, found in blocks.items() if found]


@pytest.fixture(autouse=True)
def enter_example_directory(tmp_path, monkeypatch):
    for extra in "matplotlib", "pandas", "distributed":
        pytest.importorskip(extra)
    (tmp_path / "docs").mkdir()
    shutil.copy(ROOT / "docs/purchases.csv", tmp_path / "docs")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")


@pytest.mark.parametrize("text", collect_code_blocks("pycon"))
def test_python_examples(text):
    examples = doctest.DocTestParser().get_doctest(text, {}, "page", None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=DOCTEST_FLAGS).run(examples)
    assert attempted and not failed


@pytest.mark.skipif(os.name != "posix", reason="the examples are written for a POSIX shell")
@pytest.mark.parametrize("text", collect_code_blocks("console"))
def test_shell_examples(text, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    for example in re.split(r"^\$ ", text, flags=re.M)[1:]:
        command, _, expected = example.partition("\n")
        process = subprocess.run(command, shell=True, capture_output=True, encoding="utf-8")
        output = process.stderr + process.stdout
        assert process.returncode == ("error:" in expected), output
        assert doctest.OutputChecker().check_output(expected, output, DOCTEST_FLAGS), output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_exist(page):
    targets = re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_readme_picture_highlights_the_readme_links():
    figure = runpy.run_path(shutil.copy(ROOT / "docs/picture.py", "docs"))["figure"]
    listed = re.findall(r"^0\.\d  (.+): (.+)$", (ROOT / "README.md").read_text("utf-8"), re.M)
    texts = figure.axes[0].texts
    bold_texts = [text for text in texts if text.get_weight() == "bold" and text.get_visible()]
    endpoints = {node for link in listed for node in link}
    assert endpoints and {text.get_text() for text in bold_texts} == endpoints
    assert Path("docs/purchases.png").read_bytes().startswith(b"\x89PNG")
