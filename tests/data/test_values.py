from datetime import date, datetime

import numpy as np
import pyarrow as pa
import pytest

from nx_dcclp import Edges
from nx_dcclp._data.edges import to_edge_arrays
from tests.data.support import CONTAINERS, convert_table


def make_table(values):
    return pa.table({"from": range(len(values)), "to": range(1, len(values) + 1), "x": values})


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["0,5", "1,250"], [0.5, 1.25]),
        (["1.250", "2.125"], [1.25, 2.125]),
        (["1.000,5", "2"], [1000.5, 2]),
        (["1,000.5", "1,250"], [1000.5, 1250]),
        (["1,5", "1 250,5", "2\u202f000"], [1.5, 1250.5, 2000]),
        (["0", "0.5", "10"], [0, 0.5, 10]),
        ([2**60 + 1, -1], [2**60 + 1, -1]),
        (["1970-01-01T02:00:00+01:00", "1970-01-01 00:00:00.5"], [3600, 0.5]),
        (["1970-01-01T02:00:00+01:00", "1970-01-01T00:00:02Z"], [3600, 2]),
        (["02/01/1970", "13/01/1970"], [86400, 12 * 86400]),
        (["1/2/1970", "1/13/1970"], [86400, 12 * 86400]),
        ([date(1970, 1, 2)], [86400]),
        (pa.array([1500], pa.timestamp("ms", "Europe/Oslo")), [1.5]),
    ],
)
def test_numbers_and_dates(values, expected):
    assert to_edge_arrays(make_table(values), time="x").times.tolist() == expected


@pytest.mark.parametrize(
    ("values", "option", "message"),
    [
        ([1, 0], "weight", "row 1 .* weight 0"),
        ([1, np.inf], "weight", "row 1 .* weight inf"),
        ([1, None], "weight", "row 1 .* no weight"),
        (["940", "1,250"], "weight", "row 1 .* two ways"),
        (["75"] * 300 + ["2.500"], "weight", "row 300 .* two ways"),
        (["03/04/2021"], "time", "row 0 .* time_format="),
        (["28/02/2021", "30/02/2021"], "time", "row 1 .* time"),
        ([datetime(2021, 1, 1), None], "time", "row 1 .* no time"),
    ],
)
def test_invalid_or_ambiguous_value_is_rejected(values, option, message):
    with pytest.raises(ValueError, match=message):
        Edges(make_table(values), **{option: "x"})


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize(
    ("values", "time_format"),
    [(["11.1970", "02.1971"], "%m.%Y"), (["30111970", "01021971"], "%d%m%Y")],
)
def test_time_with_a_leading_zero_needs_a_format(tmp_path, container, values, time_format):
    data, options = convert_table({"u": [1, 2], "v": [2, 3], "day": values}, container, tmp_path)
    with pytest.raises(ValueError, match=f"(row 1|line 3) .* '{values[1]}'.* time_format="):
        Edges(data, time="day", **options)
    times = to_edge_arrays(data, time="day", time_format=time_format, **options).times
    assert times[0] < times[1] == 396 * 86400


@pytest.mark.parametrize("times", [[2**60 + 1, 2**60], [0.5, 2], [2**70, np.int64(3)]])
def test_numbers_in_a_list_keep_their_values(times):
    G = Edges([(0, 1, times[0]), (1, 2, times[1])], time=2).to_networkx()
    assert [value for *_, value in G.edges(data="time")] == times
