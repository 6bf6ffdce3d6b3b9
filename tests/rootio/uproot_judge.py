"""Finds what uproot reads for a column that skimdex names."""

import functools
import math
import re

import awkward
import numpy
import uproot


class Unreadable(Exception):
    """uproot cannot give this column."""


def flat(value):
    """The numbers and texts in any nesting of arrays, as skimdex prints them."""
    if type(value) in (int, bool) or (type(value) is float and math.isfinite(value)):
        return [value]
    if isinstance(value, str | bytes):
        return [value if isinstance(value, str) else value.decode()]
    if value is None:
        return []
    if isinstance(value, numpy.ndarray | numpy.generic) and value.dtype != object:
        items = value.ravel().tolist()
        return items if value.dtype.kind in "biu" else flat(items)
    if isinstance(value, float):
        return [str(value)]
    if isinstance(value, uproot.models.TRef.Model_TRef):
        return [value.ref]
    if isinstance(value, dict) and list(value) == ["ref"]:
        return [value["ref"]]
    if isinstance(value, uproot.model.UnknownClass) or not hasattr(value, "__iter__"):
        raise Unreadable
    return [item for inner in value for item in flat(inner)]


def holds_values(value):
    """Whether there is a number or a text anywhere in what uproot has read."""
    if value is None or isinstance(value, uproot.model.UnknownClass):
        return False
    if isinstance(value, str | bytes | int | float | numpy.number | numpy.bool_ | uproot.models.TRef.Model_TRef):
        return True
    if isinstance(value, dict | uproot.containers.STLMap):
        return len(value) > 0 and (not isinstance(value, dict) or holds_values(list(value.values())))
    if isinstance(value, uproot.Model) and not hasattr(value, "__len__"):
        return holds_values(value.all_members)
    return any(holds_values(item) for item in value)


def member(value, path):
    """Follows member names through objects, records and the collections between them."""
    if not path or value is None:
        return value
    name, *rest = path
    if isinstance(value, uproot.containers.STLMap):
        return member(list({"first": value.keys, "second": value.values}[name]()), rest)
    if isinstance(value, uproot.Model) and value.has_member(name):
        return member(value.member(name), rest)
    if isinstance(value, dict):
        return member(value[name], rest)
    if isinstance(value, numpy.void):
        return member(value[name], rest)
    if isinstance(value, uproot.Model | str) and not hasattr(value, "__len__"):
        raise Unreadable
    return [member(item, path) for item in value]


def words(name):
    return [word for word in re.sub(r"(\[\w*\])+$", "", name).split(".") if word]


class Judge:
    def column(self, name):
        try:
            return [flat(entry) for entry in self.nested(name)]
        except TypeError as error:
            raise Unreadable from error


class TreeJudge(Judge):
    def __init__(self, tree):
        self.entries = functools.cache(self.read)
        self.branches = {}
        self.add(tree.branches, [], set())

    def add(self, branches, parent, bases):
        """Files each branch under the words of its ancestors and itself, without repeats and base classes."""
        shown = [word.removesuffix("#2") for word in parent]
        for branch in branches:
            own = [word for word in words(branch.name) if word not in bases]
            if branch.branches and branch.has_member("fType") and branch.member("fType") == 1:
                self.add(branch.branches, parent, bases | {own[-1]})
                continue
            shared = max(size for size in range(len(own)) if size == 0 or own[:size] == shown[-size:]) if own else 0
            path = parent + own[shared:]
            if tuple(path) in self.branches:
                path[-1] += "#2"
            self.branches[tuple(path)] = branch
            self.add(branch.branches, path, bases)

    def read(self, path):
        branch = self.branches[path]
        try:
            # uproot gives these only as Awkward arrays.
            if branch.typename == "TRef[]" or branch.typename.startswith("std::bitset"):
                return branch.array().tolist()
            return branch.array(library="np")
        except Exception:
            return None

    def nested(self, name):
        path = words(name)
        size = max((size for size in range(len(path) + 1) if tuple(path[:size]) in self.branches), default=0)
        entries = self.entries(tuple(path[:size])) if size else None
        if entries is None:
            raise Unreadable
        try:
            return [member(entry, path[size:]) for entry in entries]
        except (KeyError, TypeError, IndexError) as error:
            raise Unreadable from error


class NtupleJudge(Judge):
    def __init__(self, ntuple):
        self.entries = functools.cache(self.read)
        self.ntuple = ntuple
        self.fields = ntuple.keys(recursive=False)

    def read(self, field):
        try:
            return awkward.to_list(self.ntuple[field].array())
        except Exception:
            return None

    def nested(self, name):
        field = max((field for field in self.fields if f"{name}.".startswith(f"{field}.")), key=len, default=None)
        entries = self.entries(field) if field else None
        if entries is None:
            raise Unreadable
        try:
            return [member(entry, words(name[len(field) :])) for entry in entries]
        except (KeyError, TypeError) as error:
            raise Unreadable from error


def judge_of(file, tree):
    found = uproot.open({file: tree})
    return TreeJudge(found) if isinstance(found, uproot.TTree) else NtupleJudge(found)
