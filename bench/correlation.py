"""Cross-correlation of all pairs, beside ObsPy and SciPy."""

import itertools
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import scipy.fft
from obspy.signal.cross_correlation import correlate
from skimdex import seismic

from bench.measure import compare, repeated
from bench.mine import Array

SENSORS = 100
SAMPLES = 10_000


def by_skimdex(traces: Array, lags: int) -> list[int]:
    return list(seismic.tdoa(traces, lags, rate=1, threads=2)["lag_s"].round().astype(int).tolist())


def by_obspy(traces: Array, lags: int) -> list[int]:
    def after(a: int) -> list[int]:
        return [int(correlate(b, traces[a], lags, method="fft").argmax()) - lags for b in traces[a + 1 :]]

    with ThreadPoolExecutor(2) as pool:
        return list(itertools.chain(*pool.map(after, range(len(traces)))))


def by_scipy(traces: Array, lags: int) -> list[int]:
    """Each trace is transformed once, and no longer than the lags need. A batch stays in the cache."""
    centred = traces - traces.mean(axis=1, keepdims=True)
    size = scipy.fft.next_fast_len(SAMPLES + lags, real=True)
    spectra = scipy.fft.rfft(centred / np.linalg.norm(centred, axis=1, keepdims=True), size, workers=2)

    def after(a: int) -> list[int]:
        sequences = scipy.fft.irfft(spectra[a].conj() * spectra[a + 1 :], size, overwrite_x=True)
        return list((np.hstack([sequences[:, -lags:], sequences[:, : lags + 1]]).argmax(axis=1) - lags).tolist())

    with ThreadPoolExecutor(2) as pool:
        return list(itertools.chain(*pool.map(after, range(len(traces) - 1))))


def main() -> None:
    chance = np.random.default_rng(int(sys.argv[1]))
    for lags in (100, 500, 1500):
        signal = chance.standard_normal(SAMPLES + lags)
        shifted = np.array([signal[shift : shift + SAMPLES] for shift in chance.integers(0, lags - 1, SENSORS)])
        traces = (shifted + chance.standard_normal(shifted.shape)).astype(np.float32)
        ours = repeated(partial(by_skimdex, traces, lags), 15)
        compare(f"All pairs, lags to {lags:,}", ours, "ObsPy", repeated(partial(by_obspy, traces, lags), 3))
        compare("The same", ours, "Batched `scipy.fft`", repeated(partial(by_scipy, traces, lags), 15))


main()
