from __future__ import annotations

import mmap
import operator
import os
import weakref
from collections.abc import Iterator
from typing import IO, TYPE_CHECKING, Any, Dict, Sequence, overload

from fleetprof import _arrow, _display

if TYPE_CHECKING:
    import pandas
    import polars
    import pyarrow

Row = Dict[str, Any]

# A larger result stays in its file, which takes a descriptor. Those are too few for every table.
_LARGEST_COPIED = 16 << 20
_ROWS_AT_ONCE = 4096
_ROWS_SHOWN = 10


class Table(Sequence[Row]):
    """A sequence of rows, each a dict with None for what was not measured."""

    notes: list[str]
    """What the program said beside the rows, such as why there are none."""

    def __init__(self, file: IO[bytes], notes: list[str]) -> None:
        self.notes = notes
        self._descriptor: int | None = None
        if os.fstat(file.fileno()).st_size <= _LARGEST_COPIED:
            self._file = memoryview(file.read())
        else:
            self._descriptor = os.dup(file.fileno())
            weakref.finalize(self, os.close, self._descriptor)
            self._file = memoryview(mmap.mmap(self._descriptor, 0, access=mmap.ACCESS_READ))
        self._columns = _arrow.columns_of(self._file)

    @property
    def columns(self) -> list[str]:
        return [column.name for column in self._columns]

    def __len__(self) -> int:
        return self._columns[0].rows

    def __iter__(self) -> Iterator[Row]:
        for start in range(0, len(self), _ROWS_AT_ONCE):
            yield from self[start : start + _ROWS_AT_ONCE]

    @overload
    def __getitem__(self, key: int) -> Row: ...
    @overload
    def __getitem__(self, key: slice) -> list[Row]: ...
    @overload
    def __getitem__(self, key: str) -> list[Any]: ...

    def __getitem__(self, key: int | slice | str) -> Row | list[Row] | list[Any]:
        """A row by its number, rows by a slice, or a column's values by its name."""
        if isinstance(key, str):
            if key not in self.columns:
                raise KeyError(f"no column is called {key!r}. There are {', '.join(self.columns)}")
            return self._columns[self.columns.index(key)].read(self._file)
        if not isinstance(key, slice):
            if not -len(self) <= operator.index(key) < len(self):
                raise IndexError(f"there is no row {key} among {len(self)}")
            row = key % len(self)
            return self[row : row + 1][0]
        rows = range(len(self))[key]
        if rows.step != 1 or not rows:
            return [self[row] for row in rows]
        names = self.columns
        cells = [column.read(self._file, rows.start, rows.stop) for column in self._columns]
        return [dict(zip(names, row)) for row in zip(*cells)]

    def to_pandas(self) -> pandas.DataFrame:
        """Integers and flags have pandas' nullable types. Changing the frame changes no other."""
        from fleetprof._pandas import frame_of

        if self._descriptor is None:
            return frame_of(self._columns, memoryview(bytearray(self._file)))
        copy_on_write = mmap.mmap(self._descriptor, 0, access=mmap.ACCESS_COPY)
        return frame_of(self._columns, memoryview(copy_on_write))

    def to_arrow(self) -> pyarrow.Table:
        import pyarrow

        table = pyarrow.ipc.open_file(pyarrow.py_buffer(self._file)).read_all()
        # Codes come as narrow as they can be, and tables of two sessions should have one schema.
        for position, field in enumerate(table.schema):
            if pyarrow.types.is_dictionary(field.type):
                wide = pyarrow.dictionary(pyarrow.int32(), field.type.value_type)
                table = table.set_column(position, field.name, table[position].cast(wide))
        return table

    def to_polars(self) -> polars.DataFrame:
        import polars

        if self._descriptor is None:
            return polars.read_ipc(self._file.tobytes())
        return polars.read_ipc(f"/proc/self/fd/{self._descriptor}")

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Lets DuckDB, and all else that takes Arrow, take a table. It needs pyarrow."""
        return self.to_arrow().__arrow_c_stream__(requested_schema)

    def __repr__(self) -> str:
        return f"<fleetprof.Table of {len(self):,} rows: {', '.join(self.columns)}>"

    def _repr_html_(self) -> str:
        return _display.table_html(self.columns, self[:_ROWS_SHOWN], len(self), self.notes)
