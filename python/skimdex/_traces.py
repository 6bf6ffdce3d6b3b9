"""The child process through which ObsPy reads files. It hands over their traces in slices, in the order of time."""

import ctypes
import glob
import itertools
import math
import os
import signal
import socket
import struct
import warnings
from collections import Counter, defaultdict
from contextlib import suppress
from typing import Any

import numpy as np

# These values match FileRoles and ObspyMessage::Kind in toolkits/seismic.
ONE_RECORDING, TRACES, EVENTS = range(3)
PIECE, FAULT, FAILURE = range(3)
SAMPLES_IN_SLICE = 1 << 20
# SAC's text form has seven digits.
SAC_PRECISION = 5e-7
NO_ID = "..."
# This matches kDriftTolerance in toolkits/seismic, and is a share of a sample.
DRIFT_TOLERANCE = 0.01

type Slice = tuple[str, int, float, Any]


class Unreadable(Exception):
    pass


def varint(number: int) -> bytes:
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def counted(data: bytes) -> bytes:
    return varint(len(data)) + data


class Parent:
    def __init__(self) -> None:
        self.stream = socket.socket(fileno=3).makefile("rwb")

    def receive(self) -> bytes:
        return self.stream.read(struct.unpack("<Q", self.stream.read(8))[0])

    def send(self, message: bytes) -> None:
        self.stream.write(struct.pack("<Q", len(message)) + message)
        self.stream.flush()

    def tell(self, kind: int, text: str = "", event: int = 0, traces: list[Slice] | None = None) -> None:
        parts = [varint(kind), counted(os.fsencode(text)), struct.pack("<qx", event), varint(len(traces or []))]
        for name, start, rate, samples in traces or []:
            values = np.asarray(samples, "<f8")
            parts += [
                counted(os.fsencode(name)),
                struct.pack("<qd", start, rate),
                varint(len(values)),
                values.tobytes(),
            ]
        self.send(b"".join(parts))


def sensors_of(traces: list[Any]) -> list[str]:
    """Returns each trace's sensor id. Unnamed traces that start together, as in SEG-Y or WAV, are numbered from 0."""
    unnamed = Counter(trace.stats.starttime.ns for trace in traces if trace.id == NO_ID)
    if max(unnamed.values(), default=0) < 2:
        return [trace.id for trace in traces]
    numbers = {start: itertools.count() for start in unnamed}
    return [str(next(numbers[trace.stats.starttime.ns])) if trace.id == NO_ID else trace.id for trace in traces]


def rate_of_sac(interval_s: float) -> float:
    """Returns the roundest rate that fits SAC's float32 interval, which ObsPy would round to microseconds."""
    for digits in range(7):
        for rate in float(f"{1 / interval_s:.{digits}e}"), 1 / float(f"{interval_s:.{digits}e}"):
            if abs(rate * interval_s - 1) < SAC_PRECISION:
                return rate
    return 1 / interval_s


def read(path: str, parent: Parent, headers_only: bool) -> list[Any]:
    import obspy

    try:
        with open(path, "rb") as file, warnings.catch_warnings(record=True, action="always") as caught:
            # ObsPy would run the code in a pickle, even one inside an archive.
            if b"obspy.core.stream" in file.read(100):
                raise Unreadable("it is a pickle")
            stream = obspy.read(glob.escape(os.path.abspath(path)), headonly=headers_only, check_compression=False)
    except TypeError:
        raise Unreadable(
            f"{path} is in no format that ObsPy knows; unpack it, or give raw samples `channels`"
        ) from None
    except Exception as error:
        raise Unreadable(f"cannot read {path}: {error}") from None
    for warning in caught if not headers_only else []:
        if "MSEED" in warning.category.__name__ or "readMSEEDBuffer" in str(warning.message):
            parent.tell(FAULT, f"{path}: {warning.message}")
    for trace in stream:
        if "sac" in trace.stats and 0 < trace.stats.sac.delta < math.inf:
            trace.stats.sampling_rate = rate_of_sac(float(trace.stats.sac.delta))
    # A channel with no rate holds a log.
    traces = [trace for trace in stream if trace.stats.sampling_rate > 0 and trace.stats.npts > 0]
    if not headers_only and any(len(trace.data) != trace.stats.npts for trace in traces):
        raise Unreadable(f"{path} has not as many samples as its header says")
    if not traces:
        raise Unreadable(f"{path} has no samples")
    for trace, sensor in zip(traces, sensors_of(traces), strict=True):
        trace.stats.sensor = sensor
    return traces


def records_of(path: str) -> dict[str, list[tuple[int, int, int]]]:
    """Returns the start, its resolution and the number of samples of each miniSEED record, by id. Times are in ns."""
    from obspy.io.mseed import InternalMSEEDError
    from obspy.io.mseed.headers import MSRecord, clibmseed

    data = np.fromfile(path, np.int8)
    records = defaultdict(list)
    handle = ctypes.pointer(clibmseed.msr_init(ctypes.POINTER(MSRecord)()))
    offset = 0
    with warnings.catch_warnings(action="ignore"):
        while offset < len(data):
            rest, length = data[offset : offset + (1 << 20)], 128
            # What is no record, such as the header of a volume, is passed over.
            with suppress(InternalMSEEDError):
                if clibmseed.msr_parse(rest, len(rest), handle, -1, 0, 0) == 0:
                    own = handle.contents.contents
                    name = b".".join([own.network, own.station, own.location, own.channel]).decode(errors="replace")
                    records[name].append((1000 * own.starttime, 1000 if own.Blkt1001 else 100_000, own.samplecnt))
                    length = max(own.reclen, length)
            offset += length
    clibmseed.msr_free(handle)
    return records


def runs_of(path: str, traces: list[Any]) -> list[Slice]:
    """Returns the traces, split where a record's own time departs from the count of samples before it.

    ObsPy joins records that fit to within half a sample each, and so loses the drift of a clock.
    """
    records = records_of(path) if "mseed" in traces[0].stats else {}
    numbers = {(name, own[0]): n for name, each in records.items() for n, own in reversed(list(enumerate(each)))}
    runs = []
    for trace in traces:
        sensor, start, rate = trace.stats.sensor, trace.stats.starttime.ns, trace.stats.sampling_rate
        own, first, done = records.get(trace.id, []), 0, 0
        for number in range(numbers.get((trace.id, start), len(own)), len(own)):
            time, resolution, samples = own[number]
            if done >= len(trace.data):
                break
            if abs(time - start - (done - first) * 1e9 / rate) > max(DRIFT_TOLERANCE * 1e9 / rate, resolution):
                runs.append((sensor, start, rate, trace.data[first:done]))
                start, first = time, done
            done += samples
        runs.append((sensor, start, rate, trace.data[first:]))
    return runs


def names_of(headers: list[list[Any]], paths: list[str], roles: int) -> dict[tuple[int, str], str]:
    """Returns the name to report for each trace, keyed by its file's number and its sensor."""
    spans: dict[str, dict[int, tuple[float, float, float]]] = defaultdict(dict)
    for number, traces in enumerate(headers):
        for trace in traces:
            start, end = trace.stats.starttime.timestamp, trace.stats.endtime.timestamp + trace.stats.delta
            known = spans[trace.stats.sensor].get(number, (start, end))
            spans[trace.stats.sensor][number] = (min(start, known[0]), max(end, known[1]), trace.stats.delta)
    names = {}
    for name, files in spans.items():
        ordered = sorted(files.values())
        goes_on = all(abs(b[0] - a[1]) <= a[2] / 2 for a, b in zip(ordered, ordered[1:], strict=False))
        overlap = len(files) > 1 and ordered[1][0] < ordered[0][1] - ordered[0][2]
        are_apart = (not goes_on and roles == TRACES and len(spans) == 1) or (name == NO_ID and overlap)
        for number in files:
            label = paths[number] if paths.count(paths[number]) == 1 else f"{paths[number]}#{number + 1}"
            names[number, name] = f"{label}:{name}" if are_apart else name
    return dict(sorted(names.items(), key=lambda item: item[0][0]))


def hand_over(paths: list[str], event: int, roles: int, parent: Parent) -> None:
    """Sends the traces to the parent in slices. A file is in memory only while the slices overlap its time span."""
    headers = [read(path, parent, True) for path in paths]
    names = names_of(headers, paths, roles)
    parent.tell(PIECE, "", event, [(name, 0, 0, []) for name in dict.fromkeys(names.values())])
    unread = sorted((min(each.stats.starttime.ns for each in traces), n) for n, traces in enumerate(headers))
    rates = {each.stats.sensor: each.stats.sampling_rate for traces in headers for each in traces}
    step = math.ceil(SAMPLES_IN_SLICE / sum(rates.values()) * 1e9)
    # Each item has a run of samples, and the number of them that have been sent.
    held: list[tuple[Slice, int]] = []

    def time_of(run: Slice, sample: int) -> int:
        return int(run[1]) + round(sample * 1e9 / run[2])

    while unread or held:
        end = step + min([time_of(run, gone) for run, gone in held] + [start for start, _ in unread[:1]])
        while unread and unread[0][0] < end:
            number = unread.pop(0)[1]
            runs = runs_of(paths[number], read(paths[number], parent, False))
            held += [((names[number, sensor], start, rate, data), 0) for sensor, start, rate, data in runs]
        slices, left = [], []
        for run, gone in held:
            name, start, rate, data = run
            until = max(gone, math.ceil((end - start) * rate / 1e9))
            if until > gone:
                slices.append((name, time_of(run, gone), rate, data[gone:until]))
            if until < len(data):
                left.append((run, until))
        parent.tell(PIECE, "", event, slices)
        held = left


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = Parent()
    roles, *paths = map(os.fsdecode, parent.receive().split(b"\0"))
    try:
        for event, own in enumerate([[path] for path in paths] if int(roles) == EVENTS else [paths], 1):
            hand_over(own, event, int(roles), parent)
    except Unreadable as error:
        parent.tell(FAILURE, str(error))
    except ImportError as error:
        parent.tell(FAILURE, f"this format needs ObsPy: {error}")
    parent.send(b"")


if __name__ == "__main__":
    with suppress(BrokenPipeError):
        main()
