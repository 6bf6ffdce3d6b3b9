"""Hands record batches to pyarrow, and tables on to pandas and Awkward. Each is imported only when it is used."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from . import _core
from ._run import Run


@dataclass(frozen=True)
class Exported:
    """Offers one batch by Arrow's PyCapsule interface. The receiver takes its memory over, with no copy."""

    source: _core.Batches
    array: object = None

    def __arrow_c_schema__(self) -> object:
        return self.source.schema()

    def __arrow_c_array__(self, requested_schema: object = None) -> tuple[object, object]:
        return self.source.schema(), self.array


def batches(source: _core.Batches, run: Run) -> Iterator[Any]:
    import pyarrow

    while (array := source.next(run)) is not None:
        yield pyarrow.record_batch(Exported(source, array))


def table(source: _core.Batches, run: Run) -> Any:
    import pyarrow

    return pyarrow.Table.from_batches(batches(source, run), pyarrow.schema(Exported(source)))


def data_frame(columns: Any) -> Any:
    """Columns with missing values, or lists, keep Arrow's types, since NumPy's would round integers to reals."""
    import pandas
    import pyarrow

    def series(column: Any) -> Any:
        is_plain = column.null_count == 0 and not pyarrow.types.is_list(column.type)
        return column.to_pandas(types_mapper=None if is_plain else pandas.ArrowDtype)

    return pandas.DataFrame({name: series(columns[name]) for name in columns.column_names}, copy=False)


def awkward_array(columns: Any) -> Any:
    """Only the levels that have missing values get option types."""
    import awkward

    def plain_where_whole(layout: Any, continuation: Any, **_: Any) -> Any:
        layout = continuation()
        return layout.content if isinstance(layout, awkward.contents.UnmaskedArray) else layout

    return awkward.transform(plain_where_whole, awkward.from_arrow(columns))
