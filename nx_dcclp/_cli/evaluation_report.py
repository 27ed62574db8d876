"""Write the results of the command `evaluate`."""

import math
from collections.abc import Hashable, Mapping
from typing import NamedTuple

from .._evaluation.comparison import Comparison
from .._evaluation.multi_graph import Evaluations
from .._evaluation.report import Evaluation
from .._evaluation.significance import apply_holm_correction
from .._formatting import escape_control_characters, format_text_table
from .._validation import import_extra
from .output import Record, ResultWriter

_CONFIDENCE = 0.95
_EXPORT_DEPENDENCIES = {"latex": ("pandas", "jinja2"), "markdown": ("pandas", "tabulate")}


class _BaselineTest(NamedTuple):
    """The AUC of one index against the baseline. `is_significant` is after Holm's correction."""

    comparison: Comparison
    is_significant: bool


def check_export_dependencies(format: str | None) -> None:
    """Raise `ImportError` now, rather than after the evaluation."""
    for module in _EXPORT_DEPENDENCIES.get(format or "", ()):
        import_extra(module, "pandas")


def write_evaluations(
    writer: ResultWriter, results: Mapping[str, Evaluation], baseline: str | None
) -> None:
    """`results` has the evaluation of each graph, under its name on the command line."""
    if writer.format in _EXPORT_DEPENDENCIES:
        writer.write_result(_export_tables(results, writer.format, baseline), [], None)
        return
    tests = {} if baseline is None else _compare_with_baseline(results, baseline)
    sections = {}
    records: list[Record] = []
    for name, result in results.items():
        sections[name] = str(result)
        if baseline is not None:
            sections[name] += f"\n\n{_format_tests(tests[name], baseline)}"
        for record in result.to_records():
            columns = (
                {} if baseline is None else _get_test_columns(tests[name].get(record["index"]))
            )
            records.append({"graph": name, **record, **columns})
    writer.write_result(_join_sections(sections), records, records)


def _join_sections(sections: Mapping[str, str]) -> str:
    """Return the one section, or else each under the name of its graph."""
    if len(sections) == 1:
        return next(iter(sections.values()))
    texts = (f"{escape_control_characters(name)}\n{text}" for name, text in sections.items())
    return "\n\n".join(texts)


def _export_tables(results: Mapping[str, Evaluation], format: str, baseline: str | None) -> str:
    """Return the table of one graph, or of the AUC on several."""
    if len({tuple(result) for result in results.values()}) > 1:
        raise ValueError("the graphs have different default indices; name them with --index")
    result = (
        Evaluations(dict(results.items())) if len(results) > 1 else next(iter(results.values()))
    )
    export = result.to_latex if format == "latex" else result.to_markdown
    return export(baseline=baseline, confidence=_CONFIDENCE).removesuffix("\n")


def _compare_with_baseline(
    results: Mapping[str, Evaluation], baseline: str
) -> dict[str, dict[Hashable, _BaselineTest]]:
    """Return the tests by graph and index. The correction covers all of them."""
    comparisons = {
        (name, index): result.compare(index, baseline, confidence=_CONFIDENCE)
        for name, result in results.items()
        for index in result
        if index != baseline and not math.isnan(result[index].auc - result[baseline].auc)
    }
    p_values = [comparison.p_value for comparison in comparisons.values()]
    flags = apply_holm_correction(p_values, _CONFIDENCE)
    tests: dict[str, dict[Hashable, _BaselineTest]] = {name: {} for name in results}
    for ((name, index), comparison), is_significant in zip(comparisons.items(), flags):
        tests[name][index] = _BaselineTest(comparison, is_significant)
    return tests


def _format_tests(tests: Mapping[Hashable, _BaselineTest], baseline: str) -> str:
    rows = [[f"against {baseline}", "AUC difference", "p", "significant"]]
    for index, (comparison, is_significant) in tests.items():
        difference = f"{'~' if comparison.sampled else ''}{comparison.difference:+.4f}"
        p_value = f"{comparison.p_value:.2g}"
        rows.append([str(index), difference, p_value, "yes" if is_significant else "no"])
    return f"{format_text_table(rows)}\nat {_CONFIDENCE:.0%} confidence, with Holm's correction"


def _get_test_columns(test: _BaselineTest | None) -> Record:
    """Return the columns that ``--baseline`` adds. They are empty for the baseline itself."""
    if test is None:
        return {"auc_p_value": None, "auc_significant": None}
    return {"auc_p_value": test.comparison.p_value, "auc_significant": test.is_significant}
