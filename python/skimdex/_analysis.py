"""Analyses, and what filling one gives."""

import json
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from . import _notebook
from ._errors import BadRequest
from ._histogram import Answer, Histogram
from ._inputs import FilePath
from ._results import Cutflow, Tally

type Analysis = FilePath | Mapping[str, Any]


def as_plain(value: Any) -> Any:
    """Converts what a dict may hold beyond JSON's types: arrays, paths, and any library's histograms as tables."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if hasattr(value, "axes") and hasattr(value, "variances"):
        table = {
            "edges": [[*(low for low, _ in axis), axis[len(axis) - 1][1]] for axis in value.axes],
            "values": value.values(),
        }
        return table if value.variances() is None else table | {"errors": value.variances() ** 0.5}
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, range):
        return list(value)
    raise TypeError(f"an analysis holds texts, numbers, lists and dicts, and no {type(value).__name__}")


def text_and_path(analysis: Analysis) -> tuple[str, str]:
    """Returns its YAML, and the path that errors name and tables count from."""
    if isinstance(analysis, Mapping):
        return json.dumps(analysis, indent=1, ensure_ascii=False, default=as_plain), "the analysis as JSON"
    try:
        return Path(analysis).read_bytes().decode("utf-8"), os.fspath(analysis)
    except (OSError, UnicodeError) as error:
        raise BadRequest(f"cannot read {os.fspath(analysis)}: {error}") from None


def cutflow_of(answer: Answer) -> list[tuple[str, Tally]]:
    steps = zip(["all", *answer["cuts"]], [answer["all"], *answer["passed"]], strict=True)
    return Cutflow((name, Tally(**tally)) for name, tally in steps)


class Filled(Mapping[tuple[str, ...], Histogram]):
    """The histograms of an analysis. A key is (histogram, region, variation), and then the value of each label of `by`.

    The methods take labels as keywords, such as `sample="ttbar"`. Their `region` may be left out if there is only one.
    """

    def __init__(self, answer: Answer) -> None:
        self.by: list[str] = answer.get("by", [])
        """The labels that make the groups."""
        self._style: Answer = {}
        self._with_log_scale: list[str] = []
        self._histograms: dict[tuple[str, ...], Histogram] = {}
        self._flows: dict[tuple[str, ...], list[tuple[str, Tally]]] = {}
        self._simulated: dict[tuple[str, ...], bool] = {}
        for group in answer.get("groups", [answer]):
            values = tuple(group["labels"][name] for name in self.by)
            self._style = {"title": group["title"], "legend": group["legend"], "is_title_a_label": True}
            self._with_log_scale = group["with_log_scale"]
            for each in group["histograms"]:
                self._histograms[each["histogram"], each["region"], each["variation"], *values] = Histogram.of(each)
                self._simulated[values] = each["simulated"]
            self._flows |= {(flow["region"], *values): cutflow_of(flow) for flow in group["cutflows"]}

    def __getitem__(self, key: tuple[str, ...]) -> Histogram:
        return self._histograms[key]

    def __iter__(self) -> Iterator[tuple[str, ...]]:
        return iter(self._histograms)

    def __len__(self) -> int:
        return len(self._histograms)

    def __repr__(self) -> str:
        return f"<skimdex.Filled with {len(self):,} histograms>"

    def _repr_html_(self) -> str:
        parts = enumerate(["Histograms", "Regions", "Variations", *self.by])
        rows = [(name, ", ".join(dict.fromkeys(key[place] for key in self))) for place, name in parts]
        return _notebook.table(f"{len(self):,} histograms", [], rows)

    def _matching(
        self, keys: list[tuple[str, ...]], wanted: dict[str, str | None], labels: dict[str, object]
    ) -> list[tuple[str, ...]]:
        """`wanted` has the first parts of the keys. None stands for the only value that there is."""
        if unknown := labels.keys() - set(self.by):
            raise BadRequest(f"the groups have no label {min(unknown)}; they have {', '.join(self.by) or 'none'}")
        parts = [*wanted.items(), *((name, str(labels[name]) if name in labels else None) for name in self.by)]
        for place, (what, value) in enumerate(parts):
            known = list(dict.fromkeys(key[place] for key in keys))
            if value is None and (place >= len(wanted) or len(known) == 1):
                continue
            if value not in known:
                problem = f"name a {what}" if value is None else f"there is no {what} {value}"
                raise BadRequest(f"{problem}; there are {', '.join(known) or 'none'}")
            keys = [key for key in keys if key[place] == value]
        return keys

    def _groups(
        self, name: str, region: str | None, variation: str, labels: dict[str, object]
    ) -> list[tuple[str, ...]]:
        return self._matching(list(self), {"histogram": name, "region": region, "variation": variation}, labels)

    def histogram(
        self,
        name: str,
        region: str | None = None,
        variation: str = "nominal",
        /,
        *,
        simulated: bool | None = None,
        **labels: object,
    ) -> Histogram:
        """Returns the sum of the groups that have these labels. `simulated` keeps only simulation, or only data."""
        keys = self._groups(name, region, variation, labels)
        keys = [key for key in keys if simulated in (None, self._simulated[key[3:]])]
        if not keys:
            raise BadRequest(f"{'no' if simulated else 'every'} group is simulated")
        if len({self._simulated[key[3:]] for key in keys}) > 1:
            raise BadRequest("this would add data to simulation; choose with simulated=True, or with a label")
        return sum((self[key] for key in keys[1:]), self[keys[0]])

    def cutflow(self, region: str | None = None, /, **labels: object) -> list[tuple[str, Tally]]:
        """Returns the cut flow of one group, with no variation, in the form of `Dataset.cutflow`."""
        keys = self._matching(list(self._flows), {"region": region}, labels)
        if len(keys) != 1:
            raise BadRequest(f"a cut flow is of one group; choose it by {', '.join(self.by)}")
        return self._flows[keys[0]]

    def plot(
        self,
        name: str,
        region: str | None = None,
        variation: str = "nominal",
        /,
        *,
        log: bool | None = None,
        stack: bool = True,
        **labels: object,
    ) -> Any:
        """Draws what `skimdex fill --plots` does, and returns Matplotlib's figure."""
        from matplotlib import pyplot

        from . import _plots

        keys = self._groups(name, region, variation, labels)
        groups = [
            self[key]._answer()
            | {"labels": dict(zip(self.by, key[3:], strict=True)), "simulated": self._simulated[key[3:]]}
            for key in keys
        ]
        log = name in self._with_log_scale if log is None else log
        corner = ", ".join(part for part in keys[0][1:3] if part not in ("all", "nominal"))
        return _plots.draw(pyplot.figure, groups, _plots.Style(**self._style, region=corner, stack=stack, log=log))
