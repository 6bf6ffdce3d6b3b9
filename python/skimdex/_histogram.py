"""Histograms, which follow the protocol of Scikit-HEP's UHI."""

import operator
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _notebook
from ._errors import BadRequest
from ._results import Tally

type Answer = dict[str, Any]


@dataclass(frozen=True)
class Traits:
    underflow: bool = True
    overflow: bool = True
    circular: bool = False
    discrete: bool = False


@dataclass(frozen=True, eq=False)
class Axis:
    """A sequence of bins, each as (low, high). A bin holds its lower edge, and not its upper."""

    edges: NDArray[np.float64]
    name: str = ""
    """The expression."""
    title: str = ""
    """What the analysis calls it, if anything."""
    unit: str = ""
    traits: Traits = Traits()

    @property
    def label(self) -> str:
        """The title or else the name, with the unit. Plotting libraries put this on the axis."""
        text = self.title or self.name.replace("$", r"\$")
        return f"{text} [{self.unit}]" if self.unit else text

    @property
    def centers(self) -> NDArray[np.float64]:
        return (self.edges[:-1] + self.edges[1:]) / 2

    @property
    def widths(self) -> NDArray[np.float64]:
        return np.diff(self.edges)

    def __len__(self) -> int:
        return len(self.edges) - 1

    def __getitem__(self, index: int) -> tuple[float, float]:
        place = range(len(self))[index]
        return float(self.edges[place]), float(self.edges[place + 1])

    def __iter__(self) -> Iterator[tuple[float, float]]:
        return (self[index] for index in range(len(self)))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Axis) and np.array_equal(self.edges, other.edges)


class Bins(np.ndarray[Any, Any]):
    """An array with a number for each bin. UHI calls it instead, and with `flow=True` gets the outer bins too."""

    _cells: NDArray[Any] | None = None

    @staticmethod
    def inside(cells: NDArray[Any]) -> "Bins":
        bins = cells[(slice(1, -1),) * cells.ndim].view(Bins)
        bins._cells = cells
        return bins

    def __call__(self, flow: bool = False) -> NDArray[Any]:
        return self._cells if flow and self._cells is not None else self.view(np.ndarray)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        # What is computed from bins is a plain array.
        return array.view(np.ndarray)[()] if return_scalar else array.view(np.ndarray)

    def __repr__(self) -> str:
        return repr(self())


@dataclass(frozen=True, eq=False, repr=False)
class Histogram:
    """A histogram of one to three axes. `hist.Hist(h)` and mplhep take it as it is.

    Histograms with the same edges can be added and subtracted, and a histogram can be multiplied by a number.
    """

    axes: tuple[Axis, ...]
    _weights: NDArray[np.float64]
    """This and the next two have the underflow and the overflow of each axis."""
    _squared_weights: NDArray[np.float64]
    _entries: NDArray[np.int64]
    not_a_number: Tally
    kind: str = field(default="COUNT", init=False)

    # NumPy's numbers then leave `number * histogram` to this class.
    __array_ufunc__ = None

    @staticmethod
    def of(answer: Answer, expression: str = "") -> "Histogram":
        """Takes either form of JSON that docs/routes.md describes."""
        if "axes" in answer:
            axes = tuple(
                Axis(np.array(axis["edges"]), axis["expression"], axis["label"], axis["unit"])
                for axis in answer["axes"]
            )
            columns = [answer[name] for name in ("weights", "squared_weights", "entries")]
        else:
            axes = (Axis(np.array(answer["edges"]), expression),)
            cells = [answer["underflow"], *answer["bins"], answer["overflow"]]
            columns = [[cell[name] for cell in cells] for name in ("weight", "squared_weight", "entries")]
        shape = [len(axis) + 2 for axis in axes]
        weights, squares, entries = (np.reshape(column, shape) for column in columns)
        return Histogram(axes, weights, squares, entries.astype(np.int64), Tally(**answer["not_a_number"]))

    @property
    def values(self) -> Bins:
        """The sums of weights, as an array with one dimension for each axis. `h.values()` gives the same."""
        return Bins.inside(self._weights)

    @property
    def variances(self) -> Bins:
        """The sums of squared weights."""
        return Bins.inside(self._squared_weights)

    @property
    def entries(self) -> Bins:
        return Bins.inside(self._entries)

    def counts(self, flow: bool = False) -> NDArray[np.float64]:
        """Returns the effective numbers of entries, which without weights are the entries."""
        values, variances = self.values(flow), self.variances(flow)
        counts: NDArray[np.float64] = np.divide(values**2, variances, out=np.zeros(values.shape), where=variances > 0)
        return counts

    @property
    def edges(self) -> NDArray[np.float64]:
        """Those of a histogram of one axis, as are `underflow` and `overflow`."""
        if len(self.axes) > 1:
            raise AttributeError("this histogram has several axes; use h.axes[0].edges, and h.values(flow=True)")
        return self.axes[0].edges

    @property
    def underflow(self) -> Tally:
        return self._cell(0)

    @property
    def overflow(self) -> Tally:
        return self._cell(-1)

    def _cell(self, index: int) -> Tally:
        place = range(len(self.edges) + 1)[index]
        return Tally(int(self._entries[place]), float(self._weights[place]), float(self._squared_weights[place]))

    def project(self, *axes: int) -> "Histogram":
        """Keeps the axes with these numbers, and sums over the others, with their underflows and overflows."""
        if not axes or len(set(axes) & set(range(len(self.axes)))) != len(axes):
            raise BadRequest(f"project takes distinct numbers of axes, from 0 to {len(self.axes) - 1}")

        def projected(cells: NDArray[Any]) -> Any:
            return np.einsum(cells, range(cells.ndim), axes)

        cells = (projected(own) for own in (self._weights, self._squared_weights, self._entries))
        return Histogram(
            tuple(self.axes[axis] for axis in axes), next(cells), next(cells), next(cells), self.not_a_number
        )

    def __add__(self, other: "Histogram | int") -> "Histogram":
        # `sum` starts from 0.
        if not isinstance(other, Histogram):
            return self if isinstance(other, int) and other == 0 else NotImplemented
        if self.axes != other.axes:
            raise BadRequest("histograms can be added only if they have the same edges")
        a, b = self.not_a_number, other.not_a_number
        return Histogram(
            self.axes,
            self._weights + other._weights,
            self._squared_weights + other._squared_weights,
            self._entries + other._entries,
            Tally(a.entries + b.entries, a.weight + b.weight, a.squared_weight + b.squared_weight),
        )

    __radd__ = __add__

    def __sub__(self, other: "Histogram") -> "Histogram":
        return self + other * -1 if isinstance(other, Histogram) else NotImplemented

    def __mul__(self, factor: float) -> "Histogram":
        return self._scaled(operator.mul, factor)

    __rmul__ = __mul__

    def __truediv__(self, divisor: float) -> "Histogram":
        return self._scaled(operator.truediv, divisor)

    def _scaled(self, operation: Any, number: Any) -> "Histogram":
        if not isinstance(number, Real):
            return NotImplemented  # type: ignore[no-any-return]
        nan, square = self.not_a_number, float(number) ** 2
        return replace(
            self,
            _weights=operation(self._weights, float(number)),
            _squared_weights=operation(self._squared_weights, square),
            not_a_number=Tally(
                nan.entries, operation(nan.weight, float(number)), operation(nan.squared_weight, square)
            ),
        )

    def __repr__(self) -> str:
        bins = " × ".join(str(len(axis)) for axis in self.axes)
        names = ", ".join(axis.name for axis in self.axes)
        return f"<skimdex.Histogram of {names} with {bins} bins and {self._entries.sum():,} entries>"

    def _repr_html_(self) -> str:
        from . import _plots

        group = _plots.Group.of(self._answer())
        return _notebook.picture(repr(self).strip("<>"), lambda ax: _plots.draw_alone(ax, group, False, {}))

    def plot(self, ax: Any = None, *, log: bool = False, **options: Any) -> Any:
        """Draws it into Matplotlib's axes `ax`, or the current ones, and returns them.

        One axis gives an outline with error bars, and more give a map of the first two. `options` go to Matplotlib's
        `stairs` or `pcolormesh`.
        """
        from matplotlib import pyplot

        from . import _plots

        ax = pyplot.gca() if ax is None else ax
        _plots.draw_alone(ax, _plots.Group.of(self._answer()), log, options)
        return ax

    def _answer(self) -> Answer:
        """Returns the form that plots are drawn from."""
        axes = [
            {"edges": each.edges, "expression": each.name, "label": each.title, "unit": each.unit} for each in self.axes
        ]
        return {
            "axes": axes,
            "weights": self._weights,
            "squared_weights": self._squared_weights,
            "labels": {},
            "simulated": True,
        }

    def _to_boost_histogram_(self) -> Any:
        """The constructors of `hist` and boost-histogram call this."""
        import boost_histogram

        def converted(axis: Axis) -> Any:
            own = (
                boost_histogram.axis.Regular(len(axis), axis.edges[0], axis.edges[-1])
                if np.allclose(axis.widths, axis.widths[0], rtol=1e-12, atol=0)
                else boost_histogram.axis.Variable(axis.edges)
            )
            own.label = axis.label
            return own

        result = boost_histogram.Histogram(*map(converted, self.axes), storage=boost_histogram.storage.Weight())
        result.view(flow=True)[...] = np.stack([self._weights, self._squared_weights], axis=-1)
        return result
