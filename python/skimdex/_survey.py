"""The child process that reads, projects, writes and draws for `seismic locate` and `seismic velocity`.

A call is the number of its words, and then each word. The reply starts with = for a result, ? for a bad request, or !
for a failure. PythonHelper in toolkits/seismic is the other side.
"""

import codecs
import glob
import io
import json
import os
import signal
import struct
import tempfile
import warnings
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ._catalogs import Row, catalog_of, picks_of, stations_of
from ._errors import BadRequest
from ._traces import Parent


def read_by(reader: Callable[..., Any], name: str, expected: str) -> Any:
    """ObsPy tells a format by the first line, so it gets a copy with no byte order mark or blank line before that."""
    content = Path(name).read_bytes().removeprefix(codecs.BOM_UTF8).lstrip()
    if content.startswith(b"#"):
        content = b"".join(line.strip() + b"\n" for line in content.splitlines() if line.strip())
    with tempfile.NamedTemporaryFile() as copy:
        copy.write(content)
        copy.flush()
        try:
            return reader(glob.escape(copy.name), check_compression=False)
        except TypeError:
            raise BadRequest(f"{name} is no table with a header and delimiters, nor {expected}") from None
        except Exception as error:
            raise BadRequest(f"ObsPy cannot read {name}: {str(error).replace(copy.name, name)}") from None


def picks(path: bytes) -> bytes:
    import obspy

    name = os.fsdecode(path)
    expected = "a catalogue that ObsPy reads, such as whole QuakeML, hypoDD's .pha or NonLinLoc's .hyp"
    return picks_of(read_by(obspy.read_events, name, expected), f"{Path(name).stem}:").encode()


def stations(path: bytes, span: bytes) -> bytes:
    import obspy

    name = os.fsdecode(path)
    inventory = read_by(obspy.read_inventory, name, "an inventory that ObsPy reads, such as whole StationXML")
    table = stations_of(inventory, (int(span.split()[0]), int(span.split()[1])) if span else None)
    if not table.strip():
        raise BadRequest(f"{name} has no station that was open at the time of these events")
    return table.encode()


def converted(crs: bytes, places: bytes, is_forward: bool) -> bytes:
    import pyproj

    name = crs.decode(errors="replace")
    try:
        frame = pyproj.CRS(name)
    except pyproj.exceptions.CRSError:
        raise BadRequest(f"PROJ does not know the crs {name}") from None
    axes = {(axis.direction, axis.unit_name) for axis in frame.axis_info[:2]}
    if not frame.is_projected or any(unit != "metre" for _, unit in axes):
        raise BadRequest(f"the crs {name} is no map projection in metres")
    points = np.frombuffer(places).reshape(-1, 3).copy()
    transformer = pyproj.Transformer.from_crs("EPSG:4326", frame, always_xy=True)
    x, y = points[:, :2].T.tolist()
    moved = transformer.transform(x, y, direction="FORWARD" if is_forward else "INVERSE")
    degrees = points[:, :2] if is_forward else np.transpose(moved)
    if len(known := degrees[np.isfinite(degrees).all(axis=1)]) > 0:
        longitude, latitude = np.quantile(known, 0.5, axis=0, method="lower")
        factors = pyproj.Proj(frame).get_factors(longitude, latitude)
        if not max(abs(factors.meridional_scale - 1), abs(factors.parallel_scale - 1)) < 0.01:
            raise BadRequest(f"near {latitude:.2f},{longitude:.2f}, the crs or origin distorts distances by over 1%")
    points[:, :2] = np.transpose(moved)
    return points.tobytes()


def to_metres(crs: bytes, places: bytes) -> bytes:
    return converted(crs, places, True)


def to_degrees(crs: bytes, places: bytes) -> bytes:
    return converted(crs, places, False)


def rows_of(table: bytes) -> list[Row]:
    return [json.loads(line) for line in table.splitlines()]


def quakeml(_ending: bytes, _sensors: bytes, places: bytes, arrivals: bytes) -> bytes:
    file = io.BytesIO()
    catalog_of(rows_of(places), rows_of(arrivals)).write(file, "QUAKEML")
    return file.getvalue()


def plot_places(ending: bytes, *tables: bytes) -> bytes:
    from . import _survey_plots

    return _survey_plots.saved(_survey_plots.places_figure(*map(rows_of, tables)), ending.decode())


def plot_speeds(ending: bytes, sensors: bytes, places: bytes, arrivals: bytes, model: bytes, shape: bytes) -> bytes:
    from . import _survey_plots

    tables = map(rows_of, (sensors, places, arrivals, model))
    return _survey_plots.saved(_survey_plots.speeds_figure(tuple(map(int, shape.split())), *tables), ending.decode())


FUNCTIONS: list[Callable[..., bytes]] = [picks, stations, to_metres, to_degrees, quakeml, plot_places, plot_speeds]


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.simplefilter("ignore")
    parent = Parent()
    functions = {function.__name__.encode(): function for function in FUNCTIONS}
    while True:
        name, *words = [parent.receive() for _ in range(int(parent.receive()))]
        try:
            reply = b"=" + functions[name](*words)
        except BadRequest as error:
            reply = b"?" + os.fsencode(str(error))
        except ImportError as error:
            reply = f"!this needs the Python package {error.name}, beside skimdex or in SKIMDEX_PYTHON".encode()
        except Exception as error:
            reply = b"!" + os.fsencode(f"{name.decode()} failed: {error!r}")
        parent.send(reply)


if __name__ == "__main__":
    # The parent ends the conversation by closing its socket.
    with suppress(ConnectionError, struct.error):
        main()
