import operator
import os
from collections.abc import Iterable, Mapping
from typing import Any, SupportsIndex

import numpy as np

from . import _core
from ._errors import BadRequest, warn
from ._handle import Handle
from ._inputs import Cut, FilePath, Id, Mask, Names, Paths, id_texts, listed, texts
from ._results import Array, Histogram, IndexReport, SkimReport, Tally, arrays_of
from ._run import Run
from ._selection import Selection


def index(
    dataset: FilePath,
    inputs: Paths = (),
    *,
    tree: str = "",
    tags: Names = (),
    define: Mapping[str, str] | None = None,
    ids: Names = (),
    profile: FilePath = "",
    labels: Mapping[str, str] | None = None,
    friends: Names = (),
    threads: int = 0,
    load: Paths = (),
    scheduler: Any = None,
) -> IndexReport:
    """Adds new files to a dataset, a folder or s3://BUCKET/PREFIX, and renews changed ones.

    An input is a file, a folder, a glob or "@list", local or remote. `tags` are globs of the branches to index, where
    "@default" is every scalar and every array's length. `define` names expressions, which become tags too. The other
    options are those of `skimdex index` and of `open`. Files that cannot be read give a warning, and are in the report.
    """
    definitions = [f"{name}={expression}" for name, expression in (define or {}).items()]
    label_texts = {name: str(value) for name, value in (labels or {}).items()}
    run = Run.of(threads, True, load, scheduler)
    version, files, size, skipped = _core.index(
        os.fspath(dataset),
        texts(inputs),
        tree,
        listed(tags),
        definitions,
        listed(ids),
        os.fspath(profile),
        label_texts,
        texts(friends),
        run,
    )
    if skipped:
        warn(f"{len(skipped)} of the inputs were skipped, such as {skipped[0][0]}: {skipped[0][1]}")
    return IndexReport(version, files, size, dict(skipped))


def open(
    address: FilePath,
    *,
    tree: str = "",
    profile: FilePath = "",
    threads: int = 0,
    cache: bool = True,
    load: Paths = (),
    scheduler: Any = None,
) -> "Dataset":
    """Opens a dataset's folder or URL, or with "@N" at the end its version N.

    A ROOT file, glob, folder or "@list" is read directly; `tree` and `profile` are for that. `threads` limits threads
    and worker processes, `cache` is for the event cache, and `load` names libraries of dictionaries. `scheduler` is a
    `distributed.Client`, or a Dask scheduler's address or file, whose workers then do the work.
    """
    run = Run.of(threads, cache, load, scheduler)
    return Dataset(os.fspath(address), Handle(os.fspath(address), tree, os.fspath(profile), run))


def trust(library: FilePath) -> str:
    """Lets datasets run this plug-in, as `skimdex trust` does, and returns its SHA-256."""
    return _core.trust(os.fspath(library))


class Dataset:
    """One version of a dataset, from `skimdex.open`. Threads may share it, and processes by pickle or fork.

    A cut is a text such as "nMuon >= 2 && MET_pt > 100"; an empty one passes all. `mask` is a golden JSON or a good
    runs list, as a path or as `{run: [[first, last], ...]}`; `data_mask` is one that simulated events always pass.
    `shard=(i, n)` keeps share i, from 0, of n.
    """

    def __init__(self, address: str, handle: Handle) -> None:
        self._address, self._handle = address, handle

    def __len__(self) -> int:
        return self._handle.core.tree()[1]

    def __repr__(self) -> str:
        return f"<skimdex.Dataset {self._address!r} with {len(self):,} events of {self.tree}>"

    @property
    def tree(self) -> str:
        """The path of the events' tree in each file."""
        return self._handle.core.tree()[0]

    @property
    def version(self) -> int:
        """0 where files are read directly."""
        return self._handle.core.version()

    @property
    def columns(self) -> dict[str, str]:
        """The type of each branch, definition and label."""
        return dict(self._handle.core.columns(self._handle.run))

    @property
    def files(self) -> dict[str, int]:
        """The number of events in each file."""
        return dict(self._handle.core.files(self._handle.run))

    @property
    def skipped(self) -> dict[str, str]:
        """The inputs that answers leave out, and why."""
        return dict(self._handle.core.skipped())

    def count(
        self,
        cut: str = "",
        *,
        mask: Mask | None = None,
        data_mask: Mask | None = None,
        shard: tuple[int, int] | None = None,
    ) -> int:
        """The number of events that pass."""
        return self._handle.core.count(Cut.of(cut, mask, data_mask, shard), self._handle.run)

    def select(
        self,
        cut: str = "",
        *,
        mask: Mask | None = None,
        data_mask: Mask | None = None,
        shard: tuple[int, int] | None = None,
    ) -> Selection:
        """The events that pass. The cut runs only when the selection is used."""
        return Selection(self._handle, Cut.of(cut, mask, data_mask, shard))

    def pick(self, ids: Id | Iterable[Id] | os.PathLike[str]) -> Selection:
        """The events with these ids, or with those in a file (a `Path`, or "@path").

        An id is "RUN:LUMI:EVENT", "RUN:EVENT" or "EVENT", or those numbers as a tuple or an array's row. Those that no
        event has give a warning, and are in `not_found`.
        """
        return Selection(self._handle, id_texts(ids))

    def skim(
        self,
        cut: str,
        output: FilePath,
        *,
        branches: Names = (),
        force: bool = False,
        unique: bool = False,
        mask: Mask | None = None,
        data_mask: Mask | None = None,
        shard: tuple[int, int] | None = None,
    ) -> SkimReport:
        """Writes the events that pass to a ROOT file; see `Selection.skim`."""
        events = self.select(cut, mask=mask, data_mask=data_mask, shard=shard)
        return events.skim(output, branches=branches, force=force, unique=unique)

    def duplicates(
        self, cut: str = "", columns: Names = (), *, mask: Mask | None = None, data_mask: Mask | None = None
    ) -> dict[str, Array]:
        """A row for each passing event whose id another one has too, as in `Selection.arrays`."""
        return arrays_of(
            self._handle.core.duplicates(Cut.of(cut, mask, data_mask, None), texts(columns), self._handle.run)[0]
        )

    def hist(
        self,
        expression: str,
        cut: str = "",
        *,
        bins: SupportsIndex | Iterable[float] | None = None,
        range: tuple[float, float] | None = None,
        weight: str = "",
        mask: Mask | None = None,
        data_mask: Mask | None = None,
        shard: tuple[int, int] | None = None,
    ) -> Histogram:
        """A histogram of an expression; of an array, every element is an entry.

        `bins` is their number, within `range` or over all finite values, or else their edges.
        """
        if isinstance(bins, Iterable):
            edges = [float(edge) for edge in bins]
            if range is not None or len(edges) < 2:
                raise BadRequest("edges are two numbers or more, and come without a range")
            count = 1 if len(edges) == 2 else 0
        else:
            count, edges = 0 if bins is None else operator.index(bins), [float(end) for end in range or ()]
            if bins is not None and count < 1:
                raise BadRequest(f"bins is {count}, and must be 1 or more")
        chosen = Cut.of(cut, mask, data_mask, shard)
        edges, tallies, outside = self._handle.core.hist(expression, chosen, count, edges, weight, self._handle.run)
        entries, values, variances = (np.array([tally[i] for tally in tallies]) for i in (0, 1, 2))
        return Histogram(np.array(edges), values, variances, entries, *(Tally(*tally) for tally in outside))

    def cutflow(
        self,
        steps: Names,
        cut: str = "",
        *,
        weight: str = "",
        mask: Mask | None = None,
        data_mask: Mask | None = None,
        shard: tuple[int, int] | None = None,
    ) -> list[tuple[str, Tally]]:
        """First ("all", the events that pass `cut`), and then for each step those that pass it and all before it."""
        names = texts(steps)
        tallies = self._handle.core.cutflow(names, weight, Cut.of(cut, mask, data_mask, shard), self._handle.run)
        return [(name, Tally(*tally)) for name, tally in zip(["all", *names], tallies, strict=True)]
