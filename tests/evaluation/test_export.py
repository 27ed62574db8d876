"""Results as LaTeX and Markdown."""

import html
import re
import shutil
import subprocess
import sys

import networkx as nx
import pytest

from nx_dcclp import evaluate
from tests.evaluation.support import KARATE, LES_MISERABLES

for library in "pandas", "jinja2", "tabulate":
    pytest.importorskip(library)

GRAPHS = {"karate": KARATE, "les": LES_MISERABLES}
INDICES = {"pa": "pa", "ra": "ra", "same": ("ccn", {"epsilon": 0})}
LATEX_ESCAPES = {
    "a_b 5% & #1 $x$": r"a\_b 5\% \& \#1 \$x\$",
    r"\input{x}^~": r"\textbackslash{}input\{x\}\textasciicircum{}\textasciitilde{}",
    "<b>|</b>": r"\textless{}b\textgreater{}\textbar{}\textless{}/b\textgreater{}",
    "[a](b)": "{[}a](b)",
    "**c** `d`": r"{*}{*}c{*}{*} \textasciigrave{}d\textasciigrave{}",
    "two\nlines": r"two\textbackslash{}nlines",
    "a\\|b&amp;": r"a\textbackslash{}\textbar{}b\&amp;",
    "_θ=1_ ~~a--b~~": r"\_$\theta$=1\_ \textasciitilde{}\textasciitilde{}a-{}-b"
    r"\textasciitilde{}\textasciitilde{}",
    "007": "007",
    "x" * 80: "x" * 80,
}


def parse_latex_rows(text):
    lines = [line.removesuffix(r" \\") for line in text.splitlines() if line.endswith(r" \\")]
    return [line.split(" & ") for line in lines]


def parse_markdown_rows(text):
    """Return the cells as HTML, from a parser of GitHub's tables."""
    parser = pytest.importorskip("markdown_it").MarkdownIt().enable(["table", "strikethrough"])
    rows = re.findall("<tr>(.*?)</tr>", parser.render(text), re.S)
    return [re.findall("<t[hd][^>]*>(.*?)</t[hd]>", row) for row in rows]


FORMATS = pytest.mark.parametrize(
    ("export", "parse_rows", "bold"),
    [
        ("to_latex", parse_latex_rows, r"\textbf{%s}"),
        ("to_markdown", parse_markdown_rows, "<strong>%s</strong>"),
    ],
)


@FORMATS
def test_best_value_of_each_row_is_bold(export, parse_rows, bold):
    def format_row(name, values, digits=4, best=max):
        cells = [f"{value:.{digits}f}" for value in values]
        return [name, *(bold % c if float(c) == best(map(float, cells)) else c for c in cells)]

    results = evaluate(GRAPHS, INDICES, k=10, seed=0)
    assert parse_rows(getattr(results, export)("recall")) == [
        ["recall@10", *INDICES],
        *(
            format_row(name, result.get_metrics("recall").values())
            for name, result in results.items()
        ),
        format_row("mean", results.mean("recall").values()),
        ["mean rank", "3.00", bold % "1.50", bold % "1.50"],
    ]
    single = results["karate"]
    rows = parse_rows(getattr(single, export)())
    assert [row[0] for row in rows[2:]] == ["precision@10", "recall@10", "avg precision"]
    assert rows[:2] == [["metric", *INDICES], format_row("AUC", single.get_metrics("auc").values())]
    assert parse_rows(getattr(single, export)("auc", digits=0))[1:] == [["AUC", *[bold % "1"] * 3]]
    assert f"{single['pa'].auc.std:.4f}" in parse_rows(getattr(single, export)(std=True))[1][1]

    comparison = single.compare("pa", "ra")
    (cells,) = parse_rows(getattr(comparison, export)())[1:]
    assert cells[:3] == format_row("AUC", [single["pa"].auc, single["ra"].auc])
    assert (cells[3], cells[5]) == (f"{comparison.difference:+.4f}", f"{comparison.p_value:.4f}")


@pytest.fixture(scope="module")
def special_labels_result():
    graphs = dict.fromkeys(LATEX_ESCAPES, KARATE)
    return evaluate(graphs, dict.fromkeys(LATEX_ESCAPES, "ra"), runs=2, max_pairs=400, seed=0)


def test_labels_are_escaped_in_latex(special_labels_result):
    rows = parse_latex_rows(special_labels_result.to_latex())
    assert rows[0][1:] == [row[0] for row in rows[1:-2]] == list(LATEX_ESCAPES.values())


def test_labels_are_escaped_in_markdown(special_labels_result):
    rows = parse_markdown_rows(special_labels_result.to_markdown())
    expected = [html.escape(label.replace("\n", r"\n")) for label in LATEX_ESCAPES]
    assert rows[0][1:] == [row[0] for row in rows[1:-2]] == expected


def test_labels_are_escaped_in_notes():
    label = "<i>\n\\end"
    comparison = evaluate(GRAPHS["les"], {label: "ra", "b": "pa"}, seed=0).compare(label, "b")
    assert comparison.to_latex().startswith("% at 95% confidence, <i>\\n\\end is better\n% t test")
    assert r"\<i\>\\n\\end is better" in comparison.to_markdown()


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_latex_compiles(special_labels_result, tmp_path):
    single = special_labels_result["007"]
    tables = (
        special_labels_result.to_latex(std=True)
        + single.to_latex(baseline="007")
        + single.compare("007", "[a](b)").to_latex()
    )
    preamble = r"\documentclass{article}\usepackage{booktabs}\begin{document}"
    (tmp_path / "a.tex").write_text(f"{preamble}\n{tables}\\end{{document}}", "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "a.tex"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert process.returncode == 0, process.stdout[-1000:]


@pytest.mark.parametrize(
    "parse_export",
    [
        lambda result, **options: parse_latex_rows(
            result.to_latex(**options).replace(r"$^\dagger$", "†")
        ),
        lambda result, **options: parse_markdown_rows(result.to_markdown(**options)),
    ],
)
def test_baseline_marks_significant_differences(parse_export):
    results = evaluate(GRAPHS, INDICES, k=10, seed=0)

    def list_marks(result, **options):
        rows = parse_export(result, **options)[1:]
        return [[label for label, cell in zip(INDICES, row[1:]) if "†" in cell] for row in rows]

    assert list_marks(results, baseline="pa") == [[], ["ra", "same"], [], []]
    assert list_marks(results["les"], baseline="ra") == [["pa"]] * 4
    # This level makes the test significant alone, but not after the correction for two tests.
    p_value = results["les"].compare("ra", "pa").p_value
    options = {"metric": "auc", "baseline": "ra"}
    assert list_marks(results["les"], confidence=1 - 1.5 * p_value, **options) == [[]]
    assert list_marks(results["les"], confidence=1 - 2.5 * p_value, **options) == [["pa"]]


def test_baseline_note_counts_the_tests():
    result = evaluate(KARATE, INDICES, runs=2, seed=0)
    assert "differs from ra at 95% confidence, with Holm's correction for 8 tests" in (
        result.to_markdown(baseline="ra")
    )
    assert "Holm" not in result.to_markdown()
    with pytest.raises(ValueError, match="no index is labeled 'cn'"):
        result.to_latex(baseline="cn")


def test_labels_that_print_alike_keep_their_columns():
    result = evaluate({"mean": KARATE}, {1: "ra", "1": "pa", "AUC": "cn"}, runs=1, seed=0)
    rows = parse_latex_rows(result.to_latex(std=True))
    assert rows[0] == ["AUC", "1", "1", "AUC"] and rows[1] == rows[2] and len(set(rows[1])) == 4


def test_estimates_are_marked():
    G = nx.barabasi_albert_graph(300, 3, seed=0)
    result = evaluate(G, {"a": "ra", "b": nx.jaccard_coefficient}, runs=3, max_pairs=500, seed=0)
    a, rows = result["a"], parse_latex_rows(result.to_latex())
    assert rows[1][1] == rf"\textbf{{\textasciitilde{{}}{a.auc:.4f}}}"
    assert rows[2][1:] == [rf"\textbf{{{a.precision:.4f}}}", "n/a"]
    notes = result.to_latex().partition(r"\end{tabular}")[2]
    assert "estimated from sampled" in notes and "n/a: too few" in notes and "%" not in notes
    assert rf"**\~{a.auc:.4f}**" in result.to_markdown() and "estimated" in result.to_markdown()
    assert "n/a" not in result.to_markdown("auc")
    assert "for 0 tests" in result.to_markdown("precision", baseline="a")


@pytest.mark.parametrize(
    ("missing", "export"),
    [("pandas", "to_latex"), ("jinja2", "to_latex"), ("tabulate", "to_markdown")],
)
def test_missing_library_names_the_extra(missing, export, monkeypatch):
    result = evaluate(KARATE, "ra", runs=1, seed=0)
    monkeypatch.setitem(sys.modules, missing, None)
    with pytest.raises(ImportError, match=f"needs {missing}.*'pandas' extra"):
        getattr(result, export)()


@pytest.mark.parametrize("G", [KARATE, GRAPHS])
@pytest.mark.parametrize("option", [{"metric": "table.tex"}, {"digits": -1}, {"std": "no"}])
def test_invalid_options(G, option):
    with pytest.raises(ValueError, match=f"{next(iter(option))} must be"):
        evaluate(G, "ra", runs=1, seed=0).to_latex(**option)
