import json
import os
from collections.abc import Iterable, Mapping
from typing import Any, Unpack, overload

from . import _core, _notebook
from ._aggregates import Aggregates
from ._analysis import Analysis, text_and_path
from ._errors import BadRequest, warn
from ._handle import Handle
from ._inputs import (
    Cut,
    FilePath,
    Id,
    Masks,
    Names,
    Paths,
    Scope,
    ScopedCopying,
    definition_texts,
    id_texts,
    listed,
    scope_and_request,
    texts,
)
from ._results import Array, Comparison, IndexReport, SkimReport, SplitReport, arrays_of
from ._run import Run
from ._selection import Selection


def index(
    dataset: FilePath,
    inputs: Paths = (),
    *,
    tree: str = "",
    tags: Names = (),
    define: Mapping[str, str | None] | None = None,
    ids: Names = (),
    profile: FilePath = "",
    labels: Mapping[str, str] | None = None,
    friends: Names = (),
    joins: Names = (),
    recover: bool = False,
    threads: int = 0,
    load: Paths = (),
    scheduler: Any = None,
) -> IndexReport:
    """Adds new files to a dataset, a folder or s3://BUCKET/PREFIX, and renews changed ones.

    An input is a file, a folder, a glob or "@list", local or remote. `tags` are globs of the branches to index, where
    "@default" is every scalar and every array's length. `define` names expressions, which become tags too; None
    removes one. The other options are those of `skimdex index` and of `open`. Files that cannot be read give a warning,
    and are in the report.
    """
    label_texts = {name: str(value) for name, value in (labels or {}).items()}
    run = Run.of(threads, True, load, scheduler)
    version, files, size, skipped = _core.index(
        os.fspath(dataset),
        texts(inputs),
        tree,
        listed(tags),
        definition_texts(define),
        listed(ids),
        os.fspath(profile),
        label_texts,
        texts(friends),
        texts(joins),
        recover,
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
    recover: bool = False,
    define: Mapping[str, str] | None = None,
    using: Analysis | None = None,
    dialect: str = "",
    threads: int = 0,
    cache: bool = True,
    load: Paths = (),
    scheduler: Any = None,
) -> "Dataset":
    """Opens a dataset's folder or URL, or with "@N" at the end its version N.

    A ROOT file, glob, folder or "@list" is read directly; `tree`, `profile` and `recover` are for that. `threads`
    limits threads and worker processes, `cache` is for the event cache, and `load` names libraries of dictionaries.
    `scheduler` is a `distributed.Client`, or a Dask scheduler's address or file, whose workers then do the work.
    `define` gives expressions names, which hold while the dataset is open and are not stored. `using` is an analysis,
    whose definitions, tables and regions do so too. With the `dialect` "draw" or "rdataframe", expressions mean what
    they do to TTree::Draw or RDataFrame.
    """
    run = Run.of(threads, cache, load, scheduler)
    analysis = ("", "") if using is None else text_and_path(using)
    return Dataset(
        os.fspath(address),
        Handle(os.fspath(address), tree, os.fspath(profile), definition_texts(define), dialect, analysis, recover, run),
    )


def trust(library: FilePath) -> str:
    """Lets datasets run this plug-in, as `skimdex trust` does, and returns its SHA-256."""
    return _core.trust(os.fspath(library))


class Dataset(Aggregates):
    """One version of a dataset, from `skimdex.open`. Threads may share it, and processes by pickle or fork.

    A cut is a text such as "nMuon >= 2 && MET_pt > 100"; an empty one passes all. `mask` is a golden JSON or a good
    runs list, as a path or as `{run: [[first, last], ...]}`; `data_mask` is one that simulated events always pass.
    `shard=(i, n)` keeps share i, from 0, of n. `by` gives a dict with a result for each value of a label.
    """

    def __init__(self, address: str, handle: Handle) -> None:
        self._address, self._handle = address, handle

    def __len__(self) -> int:
        return self._handle.core.tree()[1]

    def __repr__(self) -> str:
        return f"<skimdex.Dataset {self._address!r} with {len(self):,} events of {self.tree}>"

    def _repr_html_(self) -> str:
        facts: list[tuple[str, object]] = [("Tree", self.tree), ("Events", f"{len(self):,}")]
        if self.version > 0:
            facts.append(("Version", self.version))
        if self.skipped:
            facts.append(("Skipped inputs", len(self.skipped)))
        columns = self.columns
        listing = _notebook.table("", ["Column", "Type"], columns.items())
        return _notebook.table(self._address, [], facts) + _notebook.folded(f"{len(columns):,} columns", listing)

    @property
    def tree(self) -> str:
        """The path of the events' tree in each file."""
        return self._handle.core.tree()[0]

    @property
    def version(self) -> int:
        """The number of the version, or 0 if ROOT files are read directly."""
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

    def info(self) -> dict[str, Any]:
        """Returns all that `skimdex info` shows, under keys such as "columns", "files", "samples" and "versions"."""
        return self._handle.core.info(self._handle.run)

    def check(self, *, deep: bool = False) -> list[tuple[str, str]]:
        """Returns (file, cause) for each index file or source that is damaged, changed or missing.

        `deep` also reads every byte of the sources.
        """
        return [(fault["file"], fault["cause"]) for fault in self._handle.core.check(deep, self._handle.run)["faults"]]

    def select(self, cut: str = "", **scope: Unpack[Scope]) -> Selection:
        """Selects the events that pass. The cut runs only when the selection is used."""
        return Selection(self._handle, Cut.of(cut, **scope))

    def pick(self, ids: Id | Iterable[Id] | os.PathLike[str]) -> Selection:
        """Selects the events with these ids, or with the ids listed in a file (a `Path`, or "@path").

        An id is "RUN:LUMI:EVENT", "RUN:EVENT" or "EVENT", or those numbers as a tuple or an array's row. Those that no
        event has give a warning, and are in `not_found`.
        """
        return Selection(self._handle, id_texts(ids))

    def skim(self, cut: str, output: FilePath, **keywords: Unpack[ScopedCopying]) -> SkimReport:
        """Writes the events that pass to a ROOT file; see `Selection.skim`."""
        scope, request = scope_and_request(output, keywords)
        return SkimReport(*self._handle.core.skim(Cut.of(cut, **scope), request, self._handle.run))

    def skim_each(
        self, cuts: Mapping[str, str], folder: FilePath, **keywords: Unpack[ScopedCopying]
    ) -> dict[str, SkimReport]:
        """Writes NAME.root into `folder` for each of `{NAME: cut}`, and fetches each event once."""
        scope, request = scope_and_request(folder, keywords)
        chosen = [Cut.of(cut, **scope) for cut in cuts.values()]
        reports = self._handle.core.skim_each(list(cuts), chosen, request, self._handle.run)
        return {name: SkimReport(*report) for name, report in zip(cuts, reports, strict=True)}

    def skim_in_parts(
        self, cut: str, folder: FilePath, split: str | int, **keywords: Unpack[ScopedCopying]
    ) -> SplitReport:
        """Writes parts into `folder`. `split` is "file", a size such as "500M", or labels. The same call resumes."""
        scope, request = scope_and_request(folder, keywords)
        core, run = self._handle.core, self._handle.run
        parts, found, total = core.skim_in_parts(Cut.of(cut, **scope), str(split), request, run)
        return SplitReport(parts, found, SkimReport(*total))

    def warm(self, cut: str = "", *, branches: Names = (), pin: bool = False, **scope: Unpack[Scope]) -> SkimReport:
        """Brings the events that pass into the cache. With `pin`, they stay until it is cleared."""
        report, is_complete = self._handle.core.warm(Cut.of(cut, **scope), texts(branches), pin, self._handle.run)
        if not is_complete:
            warn("the cache did not take all events; raise SKIMDEX_CACHE_SIZE, tighten the cut, or choose branches")
        return SkimReport(*report)

    def duplicates(self, cut: str = "", columns: Names = (), **masks: Unpack[Masks]) -> dict[str, Array]:
        """Returns a row for each passing event that shares its id with another, in the form of `Selection.arrays`."""
        return arrays_of(self._handle.core.duplicates(Cut.of(cut, **masks), texts(columns), self._handle.run)[0])

    @overload
    def compare(self, other: "Dataset", cut: str = ..., **masks: Unpack[Masks]) -> Comparison: ...
    @overload
    def compare(
        self, other: "Dataset", cut: str = ..., *, show: str, columns: Names = ..., **masks: Unpack[Masks]
    ) -> dict[str, Array]: ...
    def compare(
        self, other: "Dataset", cut: str = "", *, show: str = "", columns: Names = (), **masks: Unpack[Masks]
    ) -> Any:
        """Counts the ids that pass in both datasets, and in only one.

        With `show` of "both", "first" or "second", it gives the `columns` of those events instead.
        """
        core, chosen, run = self._handle.core, Cut.of(cut, **masks), self._handle.run
        if show:
            return arrays_of(core.compare_rows(other._handle.core, chosen, show, texts(columns), run)[0])
        if texts(columns):
            raise BadRequest("columns need show")
        return Comparison(**core.compare(other._handle.core, chosen, run))

    def lumi_blocks(self, cut: str = "", **scope: Unpack[Scope]) -> dict[int, list[list[int]]]:
        """Returns the lumi blocks in which some event passes, as a mask: `{run: [[first, last], ...]}`."""
        blocks = json.loads(self._handle.core.lumi_blocks(Cut.of(cut, **scope), self._handle.run))
        return {int(run): ranges for run, ranges in blocks.items()}

    def save_entry_list(self, cut: str, output: FilePath, *, force: bool = False, **scope: Unpack[Scope]) -> int:
        """Writes a ROOT file with the TEntryList `entries`, and returns its number of events."""
        return self._handle.core.save_entry_list(Cut.of(cut, **scope), os.fspath(output), force, self._handle.run)

    def save_boss_tags(self, cut: str, folder: FilePath, *, force: bool = False, **masks: Unpack[Masks]) -> list[str]:
        """Writes a tag file of BESIII's software for each DST, and returns their paths."""
        return self._handle.core.save_boss_tags(Cut.of(cut, **masks), os.fspath(folder), force, self._handle.run)
