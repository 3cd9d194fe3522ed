"""Holds one of fleetprof's tables against one of XProf's, row by row."""

from collections import Counter

import pytest

TIME_TOLERANCE = 0.001


def sums(rows, keys, value):
    """`value` summed for each combination of the `keys`. Each is a column's name or a function."""

    def read(row, column):
        return column(row) if callable(column) else row[column]

    totals = Counter()
    for row in rows:
        totals[tuple(read(row, key) for key in keys)] += read(row, value)
    return dict(totals)


def assert_agree(ours, theirs, keys, equal=None, close=None, absolute=1e-9):
    """Each of `keys`, `equal` and `close` maps our columns to XProf's.

    Both sides must have the same keys, and some. Rows that share a key are summed.
    """
    assert ours, "fleetprof has no rows to compare"
    assert theirs, "XProf has no rows to compare"
    assert equal or close
    for exact, columns in ((True, equal or {}), (False, close or {})):
        for our_column, their_column in columns.items():
            expected = sums(theirs, keys.values(), their_column)
            if not exact:
                expected = pytest.approx(expected, rel=TIME_TOLERANCE, abs=absolute)
            assert sums(ours, keys, our_column) == expected, our_column
