"""Converts arguments from the forms that users pass to those that the core takes."""

import operator
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, SupportsIndex, TypedDict

from . import _core
from ._errors import BadRequest

type FilePath = str | os.PathLike[str]
type Paths = FilePath | Iterable[FilePath]
type Names = str | Iterable[str]
type Mask = FilePath | Mapping[Any, Sequence[Sequence[int]]]
type Id = str | SupportsIndex | Sequence[SupportsIndex]


def texts(given: Paths) -> list[str]:
    return [os.fspath(one) for one in ([given] if isinstance(given, str | os.PathLike) else given)]


def listed(given: Names) -> list[str]:
    """Returns a list of names. A single string is split at commas, as on the command line."""
    return _core.split_lists([given]) if isinstance(given, str) else list(given)


def id_text(given: Id) -> str:
    """Returns an id as text. A float is refused, since it may have lost digits of an event's number."""
    if isinstance(given, str):
        return given
    return ":".join(str(operator.index(field)) for field in (given if isinstance(given, Iterable) else [given]))


def id_texts(given: Id | Iterable[Id] | os.PathLike[str]) -> list[str]:
    if isinstance(given, os.PathLike):
        return _core.read_id_list(os.fspath(given))
    if isinstance(given, str):
        return _core.read_id_list(given[1:]) if given.startswith("@") else [given]
    if isinstance(given, tuple) and 1 < len(given) <= 3 and not any(isinstance(one, Iterable) for one in given):
        return [id_text(given)]
    return [id_text(one) for one in given] if isinstance(given, Iterable) else [id_text(given)]


def lumi_ranges(mask: Mask) -> list[tuple[int, int, int]]:
    if not isinstance(mask, Mapping):
        return _core.read_mask(os.fspath(mask))
    ranges = [(int(run), operator.index(first), operator.index(last)) for run in mask for first, last in mask[run]]
    if backwards := [one for one in ranges if one[1] > one[2]]:
        raise BadRequest("in run {} of the mask, the range [{}, {}] goes backwards".format(*backwards[0]))
    return ranges


def definition_texts(define: Mapping[str, str | None] | None) -> list[str]:
    return [f"!{name}" if expression is None else f"{name}={expression}" for name, expression in (define or {}).items()]


def without_return(cut: str) -> str:
    """Returns the expression of a cut that may be a statement of C++."""
    statement = re.fullmatch(r"\s*(?:return\b)?(.*);\s*", cut, re.DOTALL)
    return statement[1] if statement else cut


class Masks(TypedDict, total=False):
    mask: Mask | None
    data_mask: Mask | None


class Scope(Masks, total=False):
    """The keywords that narrow a cut; see `Dataset`."""

    shard: tuple[int, int] | None


@dataclass(frozen=True)
class Cut:
    text: str
    mask: list[tuple[int, int, int]] | None
    masks_only_data: bool
    shard: tuple[int, int]

    @staticmethod
    def of(
        text: str, mask: Mask | None = None, data_mask: Mask | None = None, shard: tuple[int, int] | None = None
    ) -> "Cut":
        if not isinstance(text, str):
            raise TypeError(f"a cut is a text, such as 'nMuon >= 2', and not {type(text).__name__}")
        if mask is not None and data_mask is not None:
            raise BadRequest("give mask or data_mask, and not both")
        if shard is not None and not 0 <= shard[0] < shard[1]:
            raise BadRequest(f"shard is (index, count), with the index from 0 to count - 1, and not {shard}")
        given = data_mask if mask is None else mask
        return Cut(text, None if given is None else lumi_ranges(given), data_mask is not None, shard or (0, 1))

    def narrowed(self, further: "Cut") -> "Cut":
        """Returns the cut for the events that pass both."""
        if (self.mask is not None and further.mask is not None) or (0, 1) not in (self.shard, further.shard):
            raise BadRequest("a selection has only one mask and one shard")
        cuts = [cut.text for cut in (self, further) if cut.text.strip()]
        masked = further if self.mask is None else self
        shard = further.shard if self.shard == (0, 1) else self.shard
        # Each is a cut of its own, so two on an array need not hold for the same element.
        text = " && ".join(f"passes({without_return(cut)})" for cut in cuts) if len(cuts) > 1 else "".join(cuts)
        return Cut(text, masked.mask, masked.masks_only_data, shard)


class Copying(TypedDict, total=False):
    """The keywords that say what a skim writes; see `Selection.skim`."""

    branches: Names
    carry: Names
    force: bool
    unique: bool
    best: str
    vary: bool
    format: str
    compression: str


class ScopedCopying(Scope, Copying):
    pass


@dataclass(frozen=True)
class SkimRequest:
    output: str
    branches: list[str]
    carry: list[str]
    force: bool = False
    unique: bool = False
    best: str = ""
    vary: bool = False
    format: str = ""
    compression: str = ""

    @staticmethod
    def of(output: FilePath, branches: Names = (), carry: Names = (), **others: Any) -> "SkimRequest":
        return SkimRequest(os.fspath(output), texts(branches), texts(carry), **others)


def scope_and_request(output: FilePath, keywords: ScopedCopying) -> tuple[Scope, SkimRequest]:
    others: dict[str, Any] = dict(keywords)
    scope = Scope(
        mask=others.pop("mask", None), data_mask=others.pop("data_mask", None), shard=others.pop("shard", None)
    )
    return scope, SkimRequest.of(output, **others)
