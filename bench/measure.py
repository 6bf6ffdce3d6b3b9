"""Running programs, timing them, and printing rows."""

import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

Word = str | int | float | Path
# Work is repeated only until its runs add up to this, since long runs scatter little.
ENOUGH_SECONDS = 5


@dataclass
class Timed[T]:
    seconds: float
    answer: T


def output_of(*command: Word, environment: dict[str, str] | None = None) -> str:
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True, env=environment)
    if result.returncode != 0:
        raise SystemExit(f"{command[0]} failed:\n{result.stderr}")
    return result.stdout


def skimdex(*arguments: Word) -> str:
    return output_of("skimdex", *arguments, "--threads", 2, "--no-cache")


def timed[T](action: Callable[[], T]) -> Timed[T]:
    start = time.perf_counter()
    answer = action()
    return Timed(time.perf_counter() - start, answer)


def bytes_from_disk() -> int:
    """Returns how much the whole machine has read past the page cache, since the work may be a server's."""
    counters = dict(line.split() for line in Path("/proc/vmstat").read_text().splitlines())
    return 1024 * int(counters["pgpgin"])


def median_of[T](attempt: Callable[[], Timed[T]], runs: int) -> Timed[T]:
    """The first run warms the caches. It counts only if it was long, and found its files in the page cache."""
    read_before = bytes_from_disk()
    first = attempt()
    was_warm = bytes_from_disk() - read_before < 10**7
    seconds = [first.seconds] if was_warm and first.seconds >= ENOUGH_SECONDS else []
    while len(seconds) < runs and sum(seconds) < ENOUGH_SECONDS:
        result = attempt()
        require_equal(result.answer, first.answer, "two runs")
        seconds.append(result.seconds)
    return Timed(statistics.median(seconds), first.answer)


def repeated[T](action: Callable[[], T], runs: int = 5) -> Timed[T]:
    return median_of(lambda: timed(action), runs)


def require_equal(ours: object, theirs: object, work: str) -> None:
    if ours != theirs:
        raise SystemExit(f"{work}: the answers differ: {str(ours)[:200]} and {str(theirs)[:200]}")


def duration(seconds: float) -> str:
    scale, unit = (1, "s") if seconds >= 0.9995 else (1e3, "ms") if seconds >= 0.9995e-3 else (1e6, "µs")
    return f"{scale * seconds:.3g} {unit}"


def print_row(work: str, ours: str = "", peer: str = "", theirs: str = "", ratio: float | None = None) -> None:
    shown = "" if ratio is None else f"{ratio:,.0f}×" if ratio >= 10 else f"{ratio:.2f}×"
    print("| " + " | ".join([work.replace("|", "\\|"), ours, peer, theirs, shown]) + " |", flush=True)


def compare[T](work: str, ours: Timed[T], peer: str, theirs: Timed[T]) -> float:
    """Checks the answers, prints a row, and returns how many times faster skimdex was."""
    require_equal(ours.answer, theirs.answer, work)
    print_row(work, duration(ours.seconds), peer, duration(theirs.seconds), theirs.seconds / ours.seconds)
    return theirs.seconds / ours.seconds


def print_growth(work: str, large: float, small: float) -> None:
    print_row(work, duration(large), "The smaller dataset", duration(small), large / small)


def print_mean(ratios: list[float]) -> None:
    print_row("Geometric mean", ratio=statistics.geometric_mean(ratios))


class OpenDataset:
    """A process that has the dataset open, and times the C++ API."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self.process = process

    def ask(self, verb: str, cut: str = "") -> Timed[tuple[int, int]]:
        assert self.process.stdin and self.process.stdout
        print(verb, cut, file=self.process.stdin, flush=True)
        seconds, count, total = self.process.stdout.readline().split()
        return Timed(float(seconds), (int(count), int(total)))

    def count(self, cut: str, runs: int = 9) -> Timed[int]:
        result = median_of(lambda: self.ask("count", cut), runs)
        return Timed(result.seconds, result.answer[0])


@contextmanager
def opened(dataset: Path) -> Iterator[OpenDataset]:
    with subprocess.Popen(
        ["bench_timer", dataset], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        yield OpenDataset(process)


def status_bytes(pid: int | str, field: str) -> int:
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return sum(1024 * int(line.split()[1]) for line in lines if line.startswith(field + ":"))


def descendants_of(pid: int | str) -> list[str]:
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [*children, *(further for child in children for further in descendants_of(child))]


@dataclass
class Peaks:
    """The bytes of a command's heap and stacks, and the resident bytes of its largest worker."""

    heap: int = 0
    worker: int = 0


def peak_memory(*arguments: Word, output: IO[str] | int = subprocess.DEVNULL) -> Peaks:
    """Samples a skimdex command each millisecond at first, and each 20 ms later, so that a long one is not slowed."""
    command = ["skimdex", *map(str, arguments), "--threads", "2", "--no-cache"]
    peaks, start = Peaks(), time.perf_counter()
    with subprocess.Popen(command, stdout=output, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(FileNotFoundError, ProcessLookupError):
                peaks.heap = max(peaks.heap, status_bytes(process.pid, "RssAnon"))
                for child in descendants_of(process.pid):
                    peaks.worker = max(peaks.worker, status_bytes(child, "VmHWM"))
            time.sleep(min(0.02, 0.001 + (time.perf_counter() - start) / 200))
    require_equal(process.returncode, 0, " ".join(command))
    return peaks


def time_and_memory(*arguments: Word) -> tuple[Timed[str], Peaks]:
    """Measures both in one run of a long command."""
    with tempfile.TemporaryFile("w+") as output:
        result = timed(lambda: peak_memory(*arguments, output=output))
        output.seek(0)
        return Timed(result.seconds, output.read()), result.answer


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.0f} MB" if size >= 1e7 else f"{size / 1e6:.1f} MB"
