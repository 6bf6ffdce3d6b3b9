import tempfile
from collections.abc import Iterator
from io import FileIO
from os import fspath
from typing import Any, Unpack
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from . import _arrow, _core, _notebook, _root
from ._aggregates import Aggregates
from ._errors import BadRequest, warn
from ._handle import Handle
from ._inputs import Copying, Cut, FilePath, Names, Scope, SkimRequest, texts
from ._results import Array, SkimReport, arrays_of


class Selection(Aggregates):
    """The events that `Dataset.select` or `Dataset.pick` chose, in dataset order. Each method reads what it needs.

    Verbs such as `hist`, `count` and `fill` work as those of a dataset do, on these events alone.
    """

    def __init__(self, handle: Handle, choice: Cut | list[str]) -> None:
        self._handle, self._choice = handle, choice
        self._events: int | None = None
        self.not_found: list[str] = []
        """The ids of a pick that no event has."""
        if isinstance(choice, Cut):
            return
        columns, self.not_found = handle.core.pick(choice, ["Entry$"], handle.run)
        self._events = len(columns[0][1])
        if self.not_found:
            more = ", ..." if len(self.not_found) > 5 else ""
            warn(f"{len(self.not_found)} of the ids were not found: {', '.join(self.not_found[:5])}{more}")

    def __len__(self) -> int:
        if self._events is None:
            assert isinstance(self._choice, Cut)
            self._events = int(self._handle.core.verb("count", self._choice, {}, self._handle.run)["count"])
        return self._events

    def __repr__(self) -> str:
        choice = repr(self._choice.text) if isinstance(self._choice, Cut) else f"{len(self._choice)} ids"
        return f"<skimdex.Selection of {choice}>"

    def _repr_html_(self) -> str:
        choice = self._choice.text or "All events" if isinstance(self._choice, Cut) else f"{len(self._choice):,} ids"
        share = _notebook.percent(len(self), self._handle.core.tree()[1])
        return _notebook.table("", ["Selection", "Events", "Of all"], [(choice, f"{len(self):,}", share)])

    def _ipython_key_completions_(self) -> list[str]:
        return [name for name, _ in self._handle.core.columns(self._handle.run)]

    def __getitem__(self, column: str) -> Array:
        """Returns one column, in the form of `arrays`."""
        if not isinstance(column, str):
            raise TypeError("a selection is indexed by a column's name or an expression; arrays() gives several")
        arrays = self.arrays(column)
        if len(arrays) != 1:
            raise BadRequest(f"{column} matches {len(arrays)} columns; arrays() gives several")
        return next(iter(arrays.values()))

    def select(self, cut: str, **scope: Unpack[Scope]) -> "Selection":
        """Selects those of these events that pass a further cut."""
        return Selection(self._handle, self._narrowed(Cut.of(cut, **scope)))

    def _narrowed(self, cut: Cut) -> Cut:
        if isinstance(self._choice, Cut):
            return self._choice.narrowed(cut)
        escapes = str.maketrans({"\\": "\\\\", '"': '\\"'})
        places = [
            f'(file == "{file.translate(escapes)}" && Entry$ in {own.tolist()})'
            for file, own in self._entries().items()
        ]
        return Cut.of(" || ".join(places) or "false").narrowed(cut)

    def _columns(self, names: list[str]) -> "list[_core.Column]":
        if isinstance(self._choice, Cut):
            return self._handle.core.select(self._choice, names, self._handle.run)[0]
        return self._handle.core.pick(self._choice, names, self._handle.run)[0]

    def arrays(self, columns: Names = ()) -> dict[str, Array]:
        """Returns the values of branches, globs of them, or expressions; by default file, entry and the ids.

        Numbers come as bool, int64 or float64, and as uint64 if one needs that. A column with missing values is a
        masked array, and one with several values an event is `Jagged`.
        """
        return arrays_of(self._columns(texts(columns)))

    def _entries(self) -> dict[str, NDArray[np.int64]]:
        (_, numbers, _, _, files), (_, entries, *_) = self._columns(["file", "Entry$"])
        return dict(zip(files or (), np.split(entries, np.flatnonzero(np.diff(numbers)) + 1), strict=False))

    def entries(self) -> dict[str, NDArray[np.int64]]:
        """Returns the events' entry numbers in each file, ascending. Raises if one of those files has changed."""
        entries = self._entries()
        self._handle.core.require_unchanged(list(entries), self._handle.run)
        return entries

    def steps(self) -> dict[str, dict[str, Any]]:
        """Returns `{file: {"object_path": tree, "steps": [[start, stop], ...]}}`, for `uproot.dask` and coffea.

        Each file also has its "num_entries" and "uuid", without which coffea's `preprocess` would make new steps.
        """
        core, chosen = self._handle.core, self._entries()
        tree, files = core.tree()[0], {}
        if set(tree) & set("*?["):
            raise BadRequest(
                f"{tree} lies in many folders, and steps name one tree a file; use folder and folder_entry"
            )
        for file, (count, uuid) in zip(chosen, core.headers(list(chosen), self._handle.run), strict=True):
            entries = chosen[file]
            gaps = np.flatnonzero(np.diff(entries) != 1)
            starts, lasts = entries[np.append(0, gaps + 1)], entries[np.append(gaps, -1)]
            steps = np.column_stack((starts, lasts + 1)).tolist()
            files[file] = {"object_path": tree, "steps": steps, "num_entries": count, "uuid": str(UUID(uuid))}
        return files

    def _table_request(self, columns: Names) -> tuple[Cut, list[str]]:
        return self._narrowed(Cut.of("")), texts(columns) or ["file", "entry", "*"]

    def batches(self, columns: Names = ()) -> Iterator[Any]:
        """Gives the columns as `pyarrow.RecordBatch`es, in bounded memory; see `to_arrow`."""
        return _arrow.batches(self._open_batches(columns), self._handle.run)

    def _open_batches(self, columns: Names) -> _core.Batches:
        return self._handle.core.batches(*self._table_request(columns), self._handle.run)

    def to_arrow(self, columns: Names = ()) -> Any:
        """Returns a `pyarrow.Table` of branches, globs or expressions; by default of file, entry and all branches.

        Columns have their own types, with lists for arrays and nulls for missing values. A collection or an object
        gives a column for each member.
        """
        return _arrow.table(self._open_batches(columns), self._handle.run)

    def to_pandas(self, columns: Names = ()) -> Any:
        """Returns the columns of `to_arrow` as a `pandas.DataFrame`."""
        return _arrow.data_frame(self.to_arrow(columns))

    def to_awkward(self, columns: Names = ()) -> Any:
        """Returns the columns of `to_arrow` as an Awkward array of records."""
        return _arrow.awkward_array(self.to_arrow(columns))

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """Lets DuckDB, Polars and pyarrow read the default columns of `to_arrow`."""
        return self._handle.core.arrow_stream(*self._table_request(()), self._handle.run)

    def save(
        self, output: FilePath, columns: Names = (), *, force: bool = False, format: str = "", compression: str = ""
    ) -> int:
        """Writes the columns of `to_arrow` to a .parquet, .arrow or .root file, and returns the number of rows.

        The file appears whole or not at all. The keywords are those of `skim`.
        """
        cut, names = self._table_request(columns)
        return self._handle.core.save(cut, names, fspath(output), force, format, compression, self._handle.run)

    def skim(self, output: FilePath, **keywords: Unpack[Copying]) -> SkimReport:
        """Writes the events to a ROOT file, which appears whole or not at all.

        `branches` are globs of those to keep beside the ids, where "!GLOB" leaves some out, and names of definitions
        and labels to add. `force` replaces an existing file. `unique` keeps one copy of each event: the first, or the
        one with the least value of the expression `best`. `vary` also keeps the events that pass under a variation.
        `format` is "ttree" or "rntuple", and `compression` is such as "zstd:5". `carry` has globs of the files' other
        trees and objects to take along whatever their size, or with "!" to leave out.
        """
        request = SkimRequest.of(output, **keywords)
        if isinstance(self._choice, Cut):
            return SkimReport(*self._handle.core.skim(self._choice, request, self._handle.run))
        return SkimReport(*self._handle.core.skim_ids(self._choice, request, self._handle.run))

    def _nameless_skim(self, branches: Names) -> FileIO:
        with tempfile.TemporaryDirectory(prefix="skimdex-") as folder:
            self.skim(f"{folder}/events.root", branches=branches)
            return FileIO(f"{folder}/events.root")

    def chain(self, branches: Names = ()) -> Any:
        """Returns a `ROOT.TChain` over a skim of these events, which uses the cache and lies in TMPDIR while in use."""
        return _root.chain(self._nameless_skim(branches), self._handle.core.tree()[0])

    def rdataframe(self, branches: Names = ()) -> Any:
        """Returns an RDataFrame node over a temporary skim of these events. Unlike `chain`, it works for RNTuples."""
        return _root.data_frame(self._nameless_skim(branches), self._handle.core.tree()[0])
