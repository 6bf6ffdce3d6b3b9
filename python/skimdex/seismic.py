"""Find tremors, measure differences of arrival times, and locate sources.

>>> from skimdex import seismic
>>> lags = seismic.tdoa(obspy.read("*.mseed"), max_lag=0.5, detect=True, band=(10, 20))
>>> seismic.locate(lags, "sensors.csv", velocity=5500)["x_m"]
>>> seismic.locate("picks.xml", "stations.xml", layers="layers.csv", station_terms=True)["latitude"]

Each function takes the options of its command as keywords, with _ for -, and returns the columns of its rows. A missing
number is NaN, and a missing text is None. This module links FFTW, which is under the GPL.
"""

import datetime
import json
import numbers
import os
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ._catalogs import picks_of, stations_of
from ._errors import BadRequest
from ._inputs import FilePath
from ._run import Run
from ._traces import sensors_of

try:
    from . import _seismic
except ImportError as error:
    error.add_note("The seismic toolkit is in the conda package skimdex, and not in skimdex-core.")
    raise

__all__ = ["detect", "locate", "tdoa", "velocity"]

type Columns = dict[str, np.ndarray[Any, Any]]
type Table = FilePath | Mapping[Any, Any]
type _Trace = tuple[str, int, float, Any]

_TEXT_COLUMNS = {"a", "b", "sensor", "triggered", "reason", "phase", "channel"}
_WHOLE_COLUMNS = {"event", "events", "sensors", "arrivals", "outliers"}
_TIME_COLUMNS = {"time", "onset_a"}
_PLACE_KEYS = {"sensors": "sensor", "shots": "event"}
_TABLE_KEYS = {"sensors", "shots", "events", "pairs", "model", "layers", "terms", "ground"}
_NATIVE_TYPES = (np.float64, np.float32, np.int32, np.int16)


def _plain(value: Any) -> Any:
    if isinstance(value, np.datetime64):
        return None if np.isnat(value) else str(value)
    if isinstance(value, datetime.datetime) or hasattr(value, "ns"):
        return value.isoformat()
    value = value.item() if isinstance(value, np.generic) else value
    return None if value != value else value


def _table(key: str, table: Any) -> str:
    """Returns a table as a path, or as the text of JSON Lines."""
    if isinstance(table, str | os.PathLike):
        return str(os.fspath(table))
    if hasattr(table, "networks"):
        return stations_of(table, None)
    if hasattr(table, "events") and not hasattr(table, "keys"):
        return picks_of(table, "")
    if key == "ground" and not hasattr(table, "keys"):
        names, rows = ["x_m", "y_m", "z_m"], list(table)
    elif key in _PLACE_KEYS and not (hasattr(table, "keys") and {"x", "x_m", "latitude", "lat"} & set(table)):
        places = table.items() if isinstance(table, Mapping) else enumerate(table)
        names, rows = [_PLACE_KEYS[key], "x_m", "y_m", "z_m"], [(name, *place) for name, place in places]
    elif hasattr(table, "keys"):
        names, rows = list(table), list(zip(*(table[name] for name in table), strict=True))
    else:
        names, rows = ["a", "b"], list(table)
    if any(len(row) != len(names) for row in rows):
        raise BadRequest(f"{key} needs rows of {', '.join(names)}")
    if not rows:
        return "\n"
    return "".join(json.dumps(dict(zip(names, map(_plain, row), strict=True))) + "\n" for row in rows)


def _samples(name: object, values: Any) -> Any:
    array = np.ma.filled(values.astype(np.float64), np.nan) if np.ma.isMaskedArray(values) else np.asarray(values)
    if array.ndim != 1 or array.dtype.kind not in "iuf":
        raise BadRequest(f"the trace {name} must be one row of real numbers, and is {array.dtype} of {array.shape}")
    return np.ascontiguousarray(array, array.dtype if array.dtype in _NATIVE_TYPES else np.float64)


def _nanoseconds(time: Any) -> int:
    if isinstance(time, np.datetime64):
        return int(time.astype("datetime64[ns]").astype(np.int64))
    return int(time.ns if hasattr(time, "ns") else round(time * 1e9))


def _traces(data: Any, rate: float | None, starts: Any) -> list[_Trace]:
    if not isinstance(data, Mapping) and all(hasattr(each, "stats") for each in data):
        if rate is not None or starts is not None:
            raise BadRequest("ObsPy's traces have their own rates and starts")
        return [
            (name, each.stats.starttime.ns, each.stats.sampling_rate, _samples(name, each.data))
            for name, each in zip(sensors_of(list(data)), data, strict=True)
        ]
    if rate is None or not rate > 0:
        raise BadRequest("arrays need a rate above 0, in Hz")
    named = data if isinstance(data, Mapping) else dict(enumerate(data))
    if starts is not None and len(starts) != len(named):
        raise BadRequest(f"there are {len(named)} traces, and {len(starts)} starts")
    if not isinstance(starts, Mapping):
        starts = dict(zip(named, [0] * len(named) if starts is None else starts, strict=True))
    if lacking := [key for key in named if key not in starts]:
        raise BadRequest(f"starts has no {lacking[0]!r}")
    return [
        (str(key) if named is data else "", _nanoseconds(starts[key]), rate, _samples(key, values))
        for key, values in named.items()
    ]


def _column(name: str, values: list[Any]) -> Any:
    if name in _TIME_COLUMNS:
        return np.array([value and value.removesuffix("Z") for value in values], "datetime64[ns]")
    if name in _TEXT_COLUMNS or (values and isinstance(values[0], str)):
        return np.array(values, object)
    return np.array(values, np.int64 if name in _WHOLE_COLUMNS and None not in values else np.float64)


def _run(verb: str, inputs: list[str], traces: list[_Trace], options: dict[str, Any]) -> Columns:
    how = Run.of(options.pop("threads", 0), True, (), options.pop("scheduler", None))
    settings = []
    for key, value in options.items():
        if key == "bounds" and isinstance(value, Mapping):
            ranges = {axis: ["" if end is None else end for end in ends] for axis, ends in value.items()}
            settings += [(key, f"{axis}={low}:{high}") for axis, (low, high) in ranges.items()]
        elif value is not None and key in _TABLE_KEYS and not isinstance(value, numbers.Real):
            settings.append((key, _table(key, value)))
        elif value is not None and value is not False:
            settings += [(key, str(_plain(each))) for each in (value if np.ndim(value) == 1 else [value])]
    return {name: _column(name, values) for name, values in _seismic.run(verb, inputs, traces, settings, how).items()}


def _run_on_waves(verb: str, data: Any, rate: float | None, starts: Any, options: dict[str, Any]) -> Columns:
    if isinstance(data, str | os.PathLike) or (hasattr(data, "stats") and not hasattr(data, "traces")):
        data = [data]
    elif isinstance(data, Iterator):
        data = list(data)
    if isinstance(data, list | tuple) and data and all(isinstance(each, str | os.PathLike) for each in data):
        if starts is not None:
            raise BadRequest("starts is for arrays")
        return _run(verb, [os.fspath(each) for each in data], [], options | {"rate": rate})
    return _run(verb, [], _traces(data, rate, starts), options)


def detect(data: Any, *, rate: float | None = None, starts: Any = None, **options: Any) -> Columns:
    """`data` is an ObsPy stream, files, or arrays: a matrix with a row for each sensor, a list, or a dict by name.

    Arrays need their `rate` in Hz, and may each have a start in `starts`: seconds, a datetime64 or a UTCDateTime.
    """
    return _run_on_waves("detect", data, rate, starts, options)


def tdoa(
    data: Any, max_lag: float | None = None, *, rate: float | None = None, starts: Any = None, **options: Any
) -> Columns:
    """`data` is as for `detect`. `pairs` may be a list of (a, b), and `events` what `detect` returns."""
    return _run_on_waves("tdoa", data, rate, starts, options | {"max_lag": max_lag})


def _inputs(times: Any) -> list[str]:
    return [_table("times", each) for each in (times if isinstance(times, list | tuple) else [times])]


def locate(lags: Any, sensors: Any = None, velocity: float | None = None, **options: Any) -> Columns:
    """`lags` has the times: files, columns of picks, an ObsPy catalog, or what `tdoa` or `detect` returns.

    `sensors` is a file, an ObsPy inventory, columns, a dict of (x, y, z) by name, or a matrix of such rows. `bounds`
    may be a dict of (low, high) by axis. An event with no place has NaN and a `reason`, and brings a warning.
    """
    return _run("locate", _inputs(lags), [], options | {"sensors": sensors, "velocity": velocity})


def velocity(lags: Any, sensors: Any = None, **options: Any) -> Columns:
    """The inputs are as for `locate`, and `shots` may be a dict of (x, y, z) by event.

    With `grid`, the result is a `model` for `locate`. If the times support none, it is empty, and a warning says why.
    """
    return _run("velocity", _inputs(lags), [], options | {"sensors": sensors})
