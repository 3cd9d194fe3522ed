"""Columns as pandas' arrays, which share the memory that they are given."""

from __future__ import annotations

from typing import Any

import numpy
import pandas

from fleetprof._arrow import Column


def frame_of(columns: list[Column], file: memoryview) -> pandas.DataFrame:
    return pandas.DataFrame({each.name: _array_of(each, file) for each in columns}, copy=False)


def _array_of(column: Column, file: memoryview) -> Any:
    def bits(place: slice, flip: int = 0) -> Any:
        packed = numpy.frombuffer(file[place], numpy.uint8) ^ numpy.uint8(flip)
        return numpy.unpackbits(packed, count=column.rows, bitorder="little").view(bool)

    def is_null() -> Any:
        return bits(column.validity, 0xFF) if column.validity else numpy.zeros(column.rows, bool)

    if column.values is None:
        return numpy.full(column.rows, None)
    if column.kind == "text":
        # `object` before pandas 3, and `str` since.
        return pandas.Series(column.read(file), dtype=pandas.Series([""]).dtype)
    if column.kind == "flag":
        return pandas.arrays.BooleanArray(bits(column.values), is_null())
    values = numpy.frombuffer(file[column.values], "<" + column.format)
    if column.dictionary is not None:
        texts = pandas.Index(_array_of(column.dictionary, file))
        # A null's code is 0 in the file, and -1 in pandas.
        codes = values - is_null() if column.validity else values
        return pandas.Categorical.from_codes(codes, texts)
    if column.kind == "integer":
        return pandas.arrays.IntegerArray(values.view(values.dtype.name), is_null())
    return values
