"""Reads the Arrow files that the program writes, so that rows and pandas need no pyarrow.

They have one uncompressed batch, and no nested types. src/table/arrow_metadata.cc writes the
messages whose members are numbered here.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

Kind = Literal["null", "flag", "integer", "real", "text", "category"]

_KINDS: dict[int, Kind] = {1: "null", 2: "integer", 3: "real", 5: "text", 6: "flag", 20: "text"}
_LARGE_TEXT = 20
_CODES = {8: "b", 16: "h", 32: "i"}


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    rows: int
    format: str
    """That of `struct`, for the values, the codes, or the offsets of texts."""
    validity: slice | None = None
    """Where it lies in the file, as do the next two. None if every row has a value."""
    values: slice | None = None
    characters: slice | None = None
    dictionary: Column | None = None

    def read(self, file: memoryview, start: int = 0, stop: int | None = None) -> list[Any]:
        """The values of those rows, with None for a null."""
        stop = self.rows if stop is None else stop
        if self.values is None:
            return [None] * (stop - start)
        values: list[Any]
        if self.kind == "flag":
            values = _bits(file[self.values], start, stop)
        else:
            numbers: Any = file[self.values].cast(self.format)  # type: ignore[call-overload]
            values = numbers[start : stop + (self.kind == "text")].tolist()
        if self.characters is not None:
            characters = file[self.characters]
            values = [str(characters[a:b], "utf-8") for a, b in zip(values, values[1:])]
        if self.validity is not None:
            valid = _bits(file[self.validity], start, stop)
            values = [value if is_valid else None for value, is_valid in zip(values, valid)]
        if self.dictionary is None:
            return values
        read = self.dictionary.read
        texts = {code: read(file, code, code + 1)[0] for code in set(values) - {None}}
        return list(map(texts.get, values))


def _bits(packed: memoryview, start: int, stop: int) -> list[bool]:
    return [packed[row >> 3] >> (row & 7) & 1 == 1 for row in range(start, stop)]


class _FlatTable:
    """A table of FlatBuffers, whose members are found by their position in its schema."""

    def __init__(self, file: memoryview, reference: int) -> None:
        self._file = file
        self._at = self._follow(reference)

    def _read(self, format: str, at: int) -> int:
        return int(struct.unpack_from("<" + format, self._file, at)[0])

    def _follow(self, reference: int) -> int:
        return reference + self._read("I", reference)

    def _place_of(self, member: int) -> int | None:
        directory = self._at - self._read("i", self._at)
        entry = 4 + 2 * member
        offset = entry < self._read("H", directory) and self._read("H", directory + entry)
        return self._at + offset if offset else None

    def _items(self, member: int, size: int) -> range:
        place = self._place_of(member)
        if place is None:
            return range(0)
        first = self._follow(place) + 4
        return range(first, first + size * self._read("I", first - 4), size)

    def has(self, member: int) -> bool:
        return self._place_of(member) is not None

    def number(self, member: int, format: str) -> int:
        place = self._place_of(member)
        return 0 if place is None else self._read(format, place)

    def text(self, member: int) -> str:
        places = self._items(member, 1)
        return str(self._file[places.start : places.stop], "utf-8")

    def table(self, member: int) -> _FlatTable:
        place = self._place_of(member)
        assert place is not None
        return _FlatTable(self._file, place)

    def tables(self, member: int) -> list[_FlatTable]:
        return [_FlatTable(self._file, place) for place in self._items(member, 4)]

    def structs(self, member: int, format: str) -> Iterator[tuple[int, ...]]:
        layout = struct.Struct("<" + format)
        return (layout.unpack_from(self._file, at) for at in self._items(member, layout.size))


class _Batch:
    """Gives its columns in order."""

    def __init__(self, file: memoryview, block: tuple[int, ...], is_dictionary: bool) -> None:
        offset, metadata_length, _ = block
        header = _FlatTable(file, offset + 8).table(2)
        batch = header.table(1) if is_dictionary else header
        body = offset + metadata_length
        self._nodes = batch.structs(1, "qq")
        self._buffers = (slice(body + at, body + at + size) for at, size in batch.structs(2, "qq"))

    def next_column(
        self, name: str, kind: Kind, format: str, dictionary: Column | None = None
    ) -> Column:
        rows, nulls = next(self._nodes)
        if kind == "null":
            return Column(name, kind, rows, format)
        validity, values = next(self._buffers), next(self._buffers)
        characters = next(self._buffers) if kind == "text" else None
        return Column(
            name, kind, rows, format, validity if nulls else None, values, characters, dictionary
        )


def columns_of(file: memoryview) -> list[Column]:
    footer_end = len(file) - len(b"sizeARROW1")
    footer = _FlatTable(file, footer_end - struct.unpack_from("<i", file, footer_end)[0])
    dictionaries = (_Batch(file, block, True) for block in footer.structs(2, "qi4xq"))
    records = _Batch(file, next(footer.structs(3, "qi4xq")), False)
    columns = []
    for field in footer.table(1).tables(1):
        name, type_id = field.text(0), field.number(2, "B")
        kind = _KINDS[type_id]
        if kind == "integer":
            format = "q" if field.table(3).number(1, "B") else "Q"
        else:
            format = "d" if kind == "real" else "q" if type_id == _LARGE_TEXT else "i"
        if field.has(4):
            texts = next(dictionaries).next_column(name, kind, format)
            format = _CODES[field.table(4).table(1).number(0, "i")]
            columns.append(records.next_column(name, "category", format, texts))
        else:
            columns.append(records.next_column(name, kind, format))
    return columns
