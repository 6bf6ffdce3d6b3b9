"""What the verbs return."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import NDArray

from . import _notebook

if TYPE_CHECKING:
    from . import _core

MAX_SHOWN_GROUPS = 12


@dataclass(frozen=True)
class IndexReport:
    version: int
    files_read: int
    bytes_read: int
    skipped: dict[str, str]
    """The inputs that are not in the dataset, and why."""


@dataclass(frozen=True)
class SkimReport:
    events: int
    events_from_cache: int
    bytes_read: int
    bytes_written: int
    duplicates_dropped: int


@dataclass(frozen=True)
class SplitReport:
    parts: list[str]
    parts_found: int
    """The parts that an earlier call had finished."""
    total: SkimReport


@dataclass(frozen=True)
class Comparison:
    """Counts of distinct ids."""

    both: int
    only_first: int
    only_second: int


@dataclass(frozen=True)
class Tally:
    """A count of entries, with the sums of their weights and squared weights. The default weight is 1."""

    entries: int
    weight: float
    squared_weight: float


class Cutflow(list[tuple[str, Tally]]):
    """A (name, tally) for "all" events, and then for each step."""

    def _repr_html_(self) -> str:
        is_weighted = any(tally.weight != tally.entries for _, tally in self)
        rows = [
            (
                name,
                f"{tally.entries:,}",
                *([f"{tally.weight:,.6g}"] if is_weighted else []),
                _notebook.percent(tally.weight, previous.weight),
                _notebook.percent(tally.weight, self[0][1].weight),
            )
            for (name, tally), (_, previous) in zip(self, self[:1] + self, strict=False)
        ]
        return _notebook.table("", ["Cut", "Events", *["Weighted"] * is_weighted, "Of previous", "Of all"], rows)


class Groups(dict[Any, Any]):
    """A result for each value of the labels of `by`."""

    def _repr_html_(self) -> str | None:
        if not all(hasattr(result, "_repr_html_") for result in self.values()):
            return None
        shown = list(self.items())[:MAX_SHOWN_GROUPS]
        html = "".join(_notebook.heading(str(key)) + result._repr_html_() for key, result in shown)
        return html + _notebook.heading(f"and {len(self) - len(shown):,} more") if len(self) > len(shown) else html


@dataclass(frozen=True, eq=False)
class Overlap:
    """Element [i, j] of each array is for the events that pass both `cuts[i]` and `cuts[j]`."""

    cuts: list[str]
    values: NDArray[np.float64]
    """Sums of weights."""
    variances: NDArray[np.float64]
    """Sums of squared weights."""
    entries: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Jagged:
    """An array for each event: event i has `values[offsets[i]:offsets[i + 1]]`.

    `ak.unflatten(column.values, column.counts)` makes it an Awkward array.
    """

    values: NDArray[Any]
    offsets: NDArray[np.int64]

    @property
    def counts(self) -> NDArray[np.int64]:
        """The length of each event's array."""
        return np.diff(self.offsets)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @overload
    def __getitem__(self, events: int) -> NDArray[Any]: ...
    @overload
    def __getitem__(self, events: slice) -> "Jagged": ...
    def __getitem__(self, events: int | slice) -> "NDArray[Any] | Jagged":
        """Returns one event's array, or the events of a slice. A slice with no step shares the values."""
        places = range(len(self))[events]
        if isinstance(places, int):
            return self.values[self.offsets[places] : self.offsets[places + 1]]
        if places.step == 1:
            offsets = self.offsets[places.start : places.start + len(places) + 1]
            return Jagged(self.values[offsets[0] : offsets[-1]], offsets - offsets[0])
        starts, counts = self.offsets[:-1][events], self.counts[events]
        offsets = np.append(0, np.cumsum(counts))
        return Jagged(self.values[np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], counts)], offsets)

    def __iter__(self) -> Iterator[NDArray[Any]]:
        return (self[event] for event in range(len(self)))

    def tolist(self) -> list[list[Any]]:
        """Returns a list for each event."""
        return [array.tolist() for array in self]


type Array = NDArray[Any] | Jagged


def arrays_of(columns: "list[_core.Column]") -> dict[str, Array]:
    arrays: dict[str, Array] = {}
    for name, values, missing, offsets, texts in columns:
        if texts is not None:
            values = np.array(texts, dtype=object)[values]
        if missing is not None:
            values = np.ma.MaskedArray(values, missing)
        arrays[name] = values if offsets is None else Jagged(values, offsets)
    return arrays
