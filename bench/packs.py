"""Small files in a pack, beside loose ones and one ZIP archive."""

import io
import os
import shutil
import subprocess
import zipfile
from collections.abc import Buffer
from pathlib import Path
from random import Random

from bench.data import emptied
from bench.measure import Timed, Word, compare, duration, median_of, output_of, print_row, repeated, timed

FILE_BYTES = 32_000
API_READS = 20_000
COMMAND_READS = 20
ZEROS = bytes(FILE_BYTES)


class SparseFile(io.FileIO):
    """Files that no run reads are zeros, which take no disk in the peers' copies. The pack stores them in full."""

    def write(self, content: Buffer, /) -> int:
        if content is not ZEROS:
            return super().write(content)
        self.truncate(self.seek(FILE_BYTES, os.SEEK_CUR))
        return FILE_BYTES


def reads_by_api(way: str, place: Path, names: Path) -> Timed[int]:
    seconds, total = output_of("bench_pack_reads", way, place, names).split()
    return Timed(float(seconds), int(total))


def uncached_reads(way: str, place: Path, names: Path, files: list[Path]) -> Timed[int]:
    for path in files:
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    return reads_by_api(way, place, names)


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

    ours = median_of(lambda: reads_by_api("pack", store, listed), 31)
    theirs = median_of(lambda: reads_by_api("loose", folder, listed), 31)
    compare(f"{API_READS:,} random reads through the API, with opening", ours, "Loose files", theirs)
    ours = median_of(lambda: uncached_reads("pack", store, listed, list(store.glob("*/*"))), 5)
    theirs = median_of(lambda: uncached_reads("loose", folder, listed, [folder / name for name in chosen]), 5)
    compare("The same with no content in the page cache", ours, "Loose files", theirs)
    by_cat = reads_by_command(["skimdex", "pack", "cat", store], chosen[:COMMAND_READS])
    by_unzip = reads_by_command(["unzip", "-p", archive], chosen[:COMMAND_READS])
    compare("One read as a command", by_cat, "`unzip -p`", by_unzip)
    shutil.rmtree(folder)
