"""Compares skims with their sources as uproot reads both."""

import awkward as ak
import numpy as np
import uproot

# uproot misreads the bits of objects that TRefs lead to, and one of ATLAS's vectors that is stored member by member.
MISREAD = (".fBits", "METAux.jetLink")


def plain(value):
    """What uproot read, as lists, dicts and bytes, so that NaN equals itself and -0 differs from 0."""
    if isinstance(value, np.ndarray | np.generic) and value.dtype != object:
        return value.dtype.newbyteorder("=").str, value.astype(value.dtype.newbyteorder("=")).tobytes()
    if isinstance(value, float):
        return value.hex()
    if isinstance(value, uproot.containers.STLMap):
        return [plain(value.keys()), plain(value.values())]
    if isinstance(value, str | bytes | int | None):
        return value
    if isinstance(value, dict):
        return {name: plain(member) for name, member in value.items()}
    if isinstance(value, uproot.Model) and not hasattr(value, "__len__"):
        return [value.classname, plain(value.all_members)]
    return [plain(item) for item in value]


def parts(tree):
    """The branches at all levels, or the top-level fields."""
    if isinstance(tree, uproot.TTree):
        return [(branch.name, branch) for branch in tree.itervalues() if not branch.name.endswith(MISREAD)]
    return [(field.name, field) for field in tree.fields]


def rows(part, entries):
    stop = max(entries, default=0) + 1
    if isinstance(part, uproot.TBranch):
        return [part.typename, *map(plain, part.array(library="np", entry_stop=stop)[entries])]
    array = part.array(entry_stop=stop)[entries]
    return [str(ak.type(array).content), *plain(array.tolist())]


def compare(skim, tree, sources):
    """Returns the names of the branches that are equal, and of those that are not.

    `sources` pairs each path with the entries that the skim should hold. Branches that uproot cannot read in a source
    are in neither list.
    """
    equal, different, start = [], [], 0
    with uproot.open(skim) as skim_file:
        mine = parts(skim_file[tree])
        for source, entries in sources:
            with uproot.open(source) as source_file:
                theirs = parts(source_file[tree])
                assert [name for name, _ in mine] == [name for name, _ in theirs]
                for (name, copy), (_, original) in zip(mine, theirs, strict=True):
                    try:
                        expected = rows(original, entries)
                    except Exception:
                        continue
                    is_equal = rows(copy, list(range(start, start + len(entries)))) == expected
                    (equal if is_equal else different).append(name)
            start += len(entries)
        assert skim_file[tree].num_entries == start
    return equal, different
