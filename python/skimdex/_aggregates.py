"""The verbs that sum events up. src/verbs/aggregate_verbs.cpp has their parameters and the form of their answers."""

import operator
import os
from collections.abc import Callable, Iterable
from typing import Any, SupportsIndex, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._analysis import Analysis, Filled, cutflow_of, text_and_path
from ._errors import BadRequest
from ._handle import Handle
from ._histogram import Answer, Histogram
from ._inputs import Cut, FilePath, Names, Scope, listed, texts
from ._results import Groups, Overlap, Tally

type Group = str | tuple[str, ...]
type Bins = SupportsIndex | Iterable[float] | Iterable[SupportsIndex | Iterable[float]] | None
type Ends = tuple[float, float] | None
type Ranges = Ends | Iterable[Ends]


def tally_arrays(tallies: list[Answer], *shape: int) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Returns arrays of the sums of weights, the sums of their squares, and the entries."""

    def field(name: str, kind: type) -> NDArray[Any]:
        return np.array([tally[name] for tally in tallies], kind).reshape(shape)

    return field("weight", np.float64), field("squared_weight", np.float64), field("entries", np.int64)


def overlap_of(answer: Answer) -> Overlap:
    size = len(answer["cuts"])
    return Overlap(answer["cuts"], *tally_arrays([tally for row in answer["both"] for tally in row], size, size))


def binning_of(bins: Any, ends: Any) -> dict[str, list[str]]:
    if isinstance(bins, Iterable):
        edges = [repr(float(edge)) for edge in bins]
        if ends is not None or len(edges) < 2:
            raise BadRequest("edges are two numbers or more, and come without a range")
        return {"edges": edges, "bins": ["1" if len(edges) == 2 else "0"]}
    count = 0 if bins is None else operator.index(bins)
    if bins is not None and count < 1:
        raise BadRequest(f"bins is {count}, and must be 1 or more")
    return {"edges": [repr(float(end)) for end in ends or ()], "bins": [str(count)]}


def flags(**given: bool) -> dict[str, list[str]]:
    return {name: [str(bool(flag))] for name, flag in given.items()}


class Aggregates:
    """With `by`, each of these verbs gives a dict with a result for each group of files, all from one pass.

    `by="sample"` has the values of that label as keys, and `by=["sample", "kind"]` tuples of values.
    """

    _handle: Handle

    def _narrowed(self, cut: Cut) -> Cut:
        """Returns the cut for those of this object's events that pass `cut`."""
        return cut

    def _run(
        self, verb: str, cut: Cut, by: Names | None, convert: Callable[[Answer], Any], **arguments: list[str]
    ) -> Any:
        labels = [] if by is None else listed(by)
        if by is not None and not labels:
            raise BadRequest("by names no label")
        answer = self._handle.core.verb(verb, self._narrowed(cut), arguments | {"by": labels}, self._handle.run)
        if by is None:
            return convert(answer)
        groups = {tuple(group["labels"][name] for name in labels): convert(group) for group in answer["groups"]}
        return Groups(
            {key[0]: result for key, result in groups.items()} if isinstance(by, str) and len(labels) == 1 else groups
        )

    @overload
    def count(self, cut: str = ..., *, by: None = ..., **scope: Unpack[Scope]) -> int: ...
    @overload
    def count(self, cut: str = ..., *, by: Names, **scope: Unpack[Scope]) -> dict[Group, int]: ...
    def count(self, cut: str = "", *, by: Names | None = None, **scope: Unpack[Scope]) -> Any:
        """Returns the number of events that pass."""
        return self._run("count", Cut.of(cut, **scope), by, operator.itemgetter("count"))

    @overload
    def cutflow(
        self, steps: Names, cut: str = ..., *, weight: str = ..., by: None = ..., **scope: Unpack[Scope]
    ) -> list[tuple[str, Tally]]: ...
    @overload
    def cutflow(
        self, steps: Names, cut: str = ..., *, weight: str = ..., by: Names, **scope: Unpack[Scope]
    ) -> dict[Group, list[tuple[str, Tally]]]: ...
    def cutflow(
        self, steps: Names, cut: str = "", *, weight: str = "", by: Names | None = None, **scope: Unpack[Scope]
    ) -> Any:
        """Returns a (name, tally) for "all" events that pass `cut`, and then for each step, applied cumulatively."""
        return self._run("cutflow", Cut.of(cut, **scope), by, cutflow_of, cuts=texts(steps), weight=[weight])

    @overload
    def overlap(
        self, cuts: Names, cut: str = ..., *, weight: str = ..., by: None = ..., **scope: Unpack[Scope]
    ) -> Overlap: ...
    @overload
    def overlap(
        self, cuts: Names, cut: str = ..., *, weight: str = ..., by: Names, **scope: Unpack[Scope]
    ) -> dict[Group, Overlap]: ...
    def overlap(
        self, cuts: Names, cut: str = "", *, weight: str = "", by: Names | None = None, **scope: Unpack[Scope]
    ) -> Any:
        """Tallies the events that pass `cut` and each pair of `cuts`, which may be globs of flags."""
        return self._run("overlap", Cut.of(cut, **scope), by, overlap_of, cuts=listed(cuts), weight=[weight])

    @overload
    def hist(
        self,
        expression: str,
        cut: str = ...,
        *,
        bins: Bins = ...,
        range: Ranges = ...,
        weight: str = ...,
        output: FilePath = ...,
        force: bool = ...,
        stack: bool = ...,
        log: bool = ...,
        by: None = ...,
        **scope: Unpack[Scope],
    ) -> Histogram: ...
    @overload
    def hist(
        self,
        expression: str,
        cut: str = ...,
        *,
        bins: Bins = ...,
        range: Ranges = ...,
        weight: str = ...,
        output: FilePath = ...,
        force: bool = ...,
        stack: bool = ...,
        log: bool = ...,
        by: Names,
        **scope: Unpack[Scope],
    ) -> dict[Group, Histogram]: ...
    def hist(
        self,
        expression: str,
        cut: str = "",
        *,
        bins: Bins = None,
        range: Ranges = None,
        weight: str = "",
        output: FilePath = "",
        force: bool = False,
        stack: bool = False,
        log: bool = False,
        by: Names | None = None,
        **scope: Unpack[Scope],
    ) -> Any:
        """Returns a histogram of an expression. Each element of an array counts as an entry.

        `bins` is their number, within `range` or over all finite values, or else their edges. "y:x" and "z:y:x" have
        more axes, whose `bins` and `range` are lists with x first. `output` names a .root, .pdf, .svg or .png file to
        write too, which replaces an existing one only with `force`. `stack` and `log` are for a picture.
        """
        chosen = Cut.of(cut, **scope)
        arguments = flags(force=force, stack=stack, log=log) | {"output": [os.fspath(output)]}
        if len(_core.split_axes(expression)) > 1:
            settings = {"of": expression, "bins": bins, "range": range, "factor": weight.strip() or None}
            analysis = {"histograms": {"hist": {key: own for key, own in settings.items() if own is not None}}}
            arguments |= {"analysis": [text_and_path(analysis)[0]], "names": ["hist" if by is None else "hist_{group}"]}
            return self._run("fill", chosen, by, lambda answer: Histogram.of(answer["histograms"][0]), **arguments)
        if stack and by is None:
            raise BadRequest('stack needs groups, such as by="sample"')
        arguments |= binning_of(bins, range) | {"expr": [expression], "weight": [weight]}
        return self._run("hist", chosen, by, lambda answer: Histogram.of(answer, expression), **arguments)

    def fill(
        self,
        analysis: Analysis,
        cut: str = "",
        *,
        by: Names = (),
        output: FilePath = "",
        names: str = "",
        plots: FilePath = "",
        plot_format: str = "pdf",
        log: bool = False,
        force: bool = False,
        **scope: Unpack[Scope],
    ) -> Filled:
        """Fills all histograms of an analysis file, or of a dict with the same keys, in one pass.

        `by` and `names` take the place of the analysis's own. `output` names a .root file to write too, and `plots` a
        folder to draw into.
        """
        text, path = text_and_path(analysis)
        words = {"analysis": text, "analysis_path": path, "output": output, "names": names, "plots": plots}
        arguments = {name: [os.fspath(word)] for name, word in words.items()} | flags(log=log, force=force)
        arguments |= {"by": listed(by), "plot_format": [plot_format]}
        return Filled(self._handle.core.verb("fill", self._narrowed(Cut.of(cut, **scope)), arguments, self._handle.run))

    @overload
    def range(self, expression: str, cut: str = ..., *, by: None = ..., **scope: Unpack[Scope]) -> Ends: ...
    @overload
    def range(self, expression: str, cut: str = ..., *, by: Names, **scope: Unpack[Scope]) -> dict[Group, Ends]: ...
    def range(self, expression: str, cut: str = "", *, by: Names | None = None, **scope: Unpack[Scope]) -> Any:
        """Returns the least and the greatest finite value, or None if there is none."""

        def ends_of(answer: Answer) -> Ends:
            return None if answer["least"] is None else (answer["least"], answer["greatest"])

        return self._run("range", Cut.of(cut, **scope), by, ends_of, expr=[expression])

    @overload
    def sum(self, expression: str, cut: str = ..., *, by: None = ..., **scope: Unpack[Scope]) -> float: ...
    @overload
    def sum(self, expression: str, cut: str = ..., *, by: Names, **scope: Unpack[Scope]) -> dict[Group, float]: ...
    def sum(self, expression: str, cut: str = "", *, by: Names | None = None, **scope: Unpack[Scope]) -> Any:
        """Returns the sum of the values that are not missing. A sum of integers is an exact int if 64 bits hold it."""
        return self._run("sum", Cut.of(cut, **scope), by, operator.itemgetter("sum"), expr=[expression])

    def explain(self, cut: str = "", **scope: Unpack[Scope]) -> Answer:
        """Tells which terms of the cut the index answers, and how many events must be read from the files."""
        return self._handle.core.verb("explain", self._narrowed(Cut.of(cut, **scope)), {}, self._handle.run)
