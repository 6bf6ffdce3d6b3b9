"""Small files in a pack, beside loose ones and one ZIP archive."""

import io
import os
import shutil
import statistics
import subprocess
import zipfile
from collections import defaultdict
from collections.abc import Buffer, Callable
from functools import partial
from pathlib import Path
from random import Random

import skimdex

from bench.data import emptied
from bench.measure import (
    Timed,
    Word,
    compare,
    duration,
    median_of,
    output_of,
    print_row,
    repeated,
    require_equal,
    timed,
)

FILE_BYTES = 32_000
API_READS = 20_000
API_ROUNDS = 24
COMMAND_READS = 20
ZEROS = bytes(FILE_BYTES)


class SparseFile(io.FileIO):
    """Files that no run reads are zeros, which take no disk in the peers' copies. The pack stores them in full."""

    def write(self, content: Buffer, /) -> int:
        if content is not ZEROS:
            return super().write(content)
        self.truncate(self.seek(FILE_BYTES, os.SEEK_CUR))
        return FILE_BYTES


def reads_in_cpp(way: str, place: Path, names: Path, threads: int) -> Timed[int]:
    seconds, total = output_of("bench_pack_reads", way, place, names, threads).split()
    return Timed(float(seconds), int(total))


def reads_in_python(way: str, place: Path, names: Path) -> Timed[int]:
    chosen = names.read_text().splitlines()

    def read_loose(name: str) -> bytes:
        with io.FileIO(f"{place}/{name}") as file:
            return file.readall()

    def read_all() -> int:
        read = skimdex.Pack(place).read if way == "pack" else read_loose
        return sum(len(content) + content[len(content) // 2] for content in map(read, chosen))

    return timed(read_all)


def drop_from_page_cache(files: list[Path]) -> None:
    for path in files:
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def mean_of(results: list[Timed[int]]) -> Timed[int]:
    for result in results:
        require_equal(result.answer, results[0].answer, "two rounds")
    return Timed(statistics.mean(result.seconds for result in results), results[0].answer)


def compare_apis(store: Path, folder: Path, names: Path) -> None:
    """Where its pages land in memory changes a side's time by a tenth, so each round loads both anew, by turns."""
    warm: dict[str, Callable[[str, Path, Path], Timed[int]]] = {
        f"{API_READS:,} random reads in C++, with opening and checksums": partial(reads_in_cpp, threads=2),
        "The same on one thread": partial(reads_in_cpp, threads=1),
        "The same in Python, on one thread": reads_in_python,
    }
    cold = "In C++ on two threads, with no content in the page cache"
    sides = [("pack", store), ("loose", folder)]
    files = [*store.glob("*/*"), *(folder / name for name in names.read_text().splitlines())]
    results = defaultdict(list)
    for _ in range(API_ROUNDS):
        drop_from_page_cache(files)
        for way, place in sides:
            results[cold, way].append(reads_in_cpp(way, place, names, 2))
        for work, reads in warm.items():
            for way, place in sides:
                results[work, way].append(median_of(partial(reads, way, place, names), 5))
        sides.reverse()
    for work in (*warm, cold):
        ours, theirs = results[work, "pack"], results[work, "loose"]
        ratios = [loose.seconds / packed.seconds for packed, loose in zip(ours, theirs, strict=True)]
        compare(work, mean_of(ours), "Loose files", mean_of(theirs))
        print_row("Its rounds", peer=f"{min(ratios):.2f}× to {max(ratios):.2f}×")


def reads_by_command(command: list[Word], names: list[str]) -> Timed[list[bytes]]:
    result = repeated(lambda: [subprocess.check_output([*map(str, command), name]) for name in names])
    return Timed(result.seconds / len(names), result.answer)


def write_files(folder: Path, archive: Path, names: list[str], to_read: set[str], random: Random) -> None:
    with SparseFile(archive, "w") as archive_file, zipfile.ZipFile(archive_file, "w") as whole:
        for name in names:
            content = random.randbytes(FILE_BYTES) if name in to_read else ZEROS
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with SparseFile(folder / name, "w") as loose:
                loose.write(content)
            whole.writestr(name, content)


def run(random: Random) -> None:
    folder = emptied("packs")
    store, archive, listed = folder / "store", folder / "all.zip", folder / "names.txt"
    files = 10**6 if shutil.disk_usage(folder).free > 1.3 * 10**6 * FILE_BYTES else 10**5
    names = [f"jobs/{number // 1000}/{number}.out" for number in range(files)]
    chosen = random.choices(names, k=API_READS)
    listed.write_text("\n".join(chosen))
    write_files(folder, archive, names, set(chosen), random)
    packing = timed(lambda: output_of("skimdex", "pack", "add", store, folder / "jobs"))
    print_row(f"Pack {files:,} files of {FILE_BYTES:,} bytes", duration(packing.seconds))
    print_row("Inodes", f"{len(list(store.rglob('*'))):,}", "Loose files", f"{len(list(folder.glob('jobs/**'))):,}")
    lookup_bytes = sum(path.stat().st_size for path in store.glob("lookup/*"))
    print_row("The look-up, for each file", f"{lookup_bytes / files:.1f} bytes")

    compare_apis(store, folder, listed)
    by_cat = reads_by_command(["skimdex", "pack", "cat", store], chosen[:COMMAND_READS])
    by_unzip = reads_by_command(["unzip", "-p", archive], chosen[:COMMAND_READS])
    compare("One read as a command", by_cat, "`unzip -p`", by_unzip)
    shutil.rmtree(folder)
