"""The verbs that sum events up. src/verbs/aggregate_verbs.cpp has their parameters and the form of their answers."""

import operator
import os
from collections.abc import Callable, Iterable
from typing import Any, SupportsIndex, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from ._errors import BadRequest
from ._handle import Handle
from ._inputs import Cut, FilePath, Names, Scope, listed, texts
from ._results import Histogram, Overlap, Tally

type Group = str | tuple[str, ...]
type Bins = SupportsIndex | Iterable[float] | None
type Ends = tuple[float, float] | None
type Answer = dict[str, Any]


def tally_arrays(tallies: list[Answer], *shape: int) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """Returns arrays of the sums of weights, the sums of their squares, and the entries."""

    def field(name: str, kind: type) -> NDArray[Any]:
        return np.array([tally[name] for tally in tallies], kind).reshape(shape)

    return field("weight", np.float64), field("squared_weight", np.float64), field("entries", np.int64)


def histogram_of(answer: Answer) -> Histogram:
    outside = (Tally(**answer[name]) for name in ("underflow", "overflow", "not_a_number"))
    return Histogram(np.array(answer["edges"]), *tally_arrays(answer["bins"], -1), *outside)


def cutflow_of(answer: Answer) -> list[tuple[str, Tally]]:
    steps = zip(["all", *answer["cuts"]], [answer["all"], *answer["passed"]], strict=True)
    return [(name, Tally(**tally)) for name, tally in steps]


def overlap_of(answer: Answer) -> Overlap:
    size = len(answer["cuts"])
    return Overlap(answer["cuts"], *tally_arrays([tally for row in answer["both"] for tally in row], size, size))


def binning_of(bins: Bins, ends: Ends) -> dict[str, list[str]]:
    if isinstance(bins, Iterable):
        edges = [repr(float(edge)) for edge in bins]
        if ends is not None or len(edges) < 2:
            raise BadRequest("edges are two numbers or more, and come without a range")
        return {"edges": edges, "bins": ["1" if len(edges) == 2 else "0"]}
    count = 0 if bins is None else operator.index(bins)
    if bins is not None and count < 1:
        raise BadRequest(f"bins is {count}, and must be 1 or more")
    return {"edges": [repr(float(end)) for end in ends or ()], "bins": [str(count)]}


class Aggregates:
    """With `by`, each of these verbs gives a dict with a result for each group of files, all from one pass.

    `by="sample"` has the values of that label as keys, and `by=["sample", "kind"]` tuples of values.
    """

    _handle: Handle

    def _run(
        self, verb: str, cut: Cut, by: Names | None, convert: Callable[[Answer], Any], **arguments: list[str]
    ) -> Any:
        labels = [] if by is None else listed(by)
        if by is not None and not labels:
            raise BadRequest("by names no label")
        answer = self._handle.core.verb(verb, cut, arguments | {"by": labels}, self._handle.run)
        if by is None:
            return convert(answer)
        groups = {tuple(group["labels"][name] for name in labels): convert(group) for group in answer["groups"]}
        return (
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
        range: Ends = ...,
        weight: str = ...,
        output: FilePath = ...,
        force: bool = ...,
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
        range: Ends = ...,
        weight: str = ...,
        output: FilePath = ...,
        force: bool = ...,
        by: Names,
        **scope: Unpack[Scope],
    ) -> dict[Group, Histogram]: ...
    def hist(
        self,
        expression: str,
        cut: str = "",
        *,
        bins: Bins = None,
        range: Ends = None,
        weight: str = "",
        output: FilePath = "",
        force: bool = False,
        by: Names | None = None,
        **scope: Unpack[Scope],
    ) -> Any:
        """Returns a histogram of an expression. Each element of an array counts as an entry.

        `bins` is their number, within `range` or over all finite values, or else their edges. `output` names a .root or
        .svg file to write too, which replaces an existing one only with `force`.
        """
        arguments = binning_of(bins, range) | {"output": [os.fspath(output)], "force": [str(bool(force))]}
        return self._run(
            "hist", Cut.of(cut, **scope), by, histogram_of, expr=[expression], weight=[weight], **arguments
        )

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
        return self._handle.core.verb("explain", Cut.of(cut, **scope), {}, self._handle.run)
