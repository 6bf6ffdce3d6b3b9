"""Small files in a pack, beside loose ones and one ZIP archive."""

import shutil
import subprocess
import zipfile
from pathlib import Path
from random import Random

from bench.data import emptied
from bench.measure import Timed, Word, compare, duration, median_of, output_of, print_row, repeated, timed

FILES = 100_000
FILE_BYTES = 32_000
API_READS = 20_000
COMMAND_READS = 20


def reads_by_api(way: str, place: Path, names: Path) -> Timed[int]:
    seconds, total = output_of("bench_pack_reads", way, place, names).split()
    return Timed(float(seconds), int(total))


def reads_by_command(command: list[Word], names: list[str]) -> Timed[list[bytes]]:
    result = repeated(lambda: [subprocess.check_output([*map(str, command), name]) for name in names])
    return Timed(result.seconds / len(names), result.answer)


def compare_commands(work: str, store: Path, archive: Path, names: list[str]) -> None:
    by_cat = reads_by_command(["skimdex", "pack", "cat", store], names)
    compare(work, by_cat, "`unzip -p`", reads_by_command(["unzip", "-p", archive], names))


def write_files(folder: Path, names: list[str], size: int, archive: zipfile.ZipFile, random: Random) -> None:
    for name in names:
        content = random.randbytes(size)
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
        archive.writestr(name, content)


def one_of_a_million(random: Random) -> None:
    """`unzip` goes through the whole directory, so its time grows with the number of files."""
    folder = emptied("packs")
    store, archive = folder / "store", folder / "all.zip"
    names = [f"jobs/{number // 1000}/{number}.out" for number in range(10 * FILES)]
    with zipfile.ZipFile(archive, "w") as whole:
        for first in range(0, len(names), FILES):
            write_files(folder, names[first : first + FILES], FILE_BYTES // 10, whole, random)
            output_of("skimdex", "pack", "add", store, folder / "jobs")
            shutil.rmtree(folder / "jobs")
    compare_commands("The same among 10⁶ files, a tenth the size", store, archive, random.sample(names, COMMAND_READS))
    shutil.rmtree(folder)


def run(random: Random) -> None:
    folder = emptied("packs")
    store, archive, chosen = folder / "store", folder / "all.zip", folder / "names.txt"
    names = [f"jobs/{number // 1000}/{number}.out" for number in range(FILES)]
    with zipfile.ZipFile(archive, "w") as whole:
        write_files(folder, names, FILE_BYTES, whole, random)
    packing = timed(lambda: output_of("skimdex", "pack", "add", store, folder / "jobs"))
    print_row(f"Pack {FILES:,} files of {FILE_BYTES:,} bytes", duration(packing.seconds))
    print_row("Inodes", f"{len(list(store.rglob('*'))):,}", "Loose files", f"{len(list(folder.glob('jobs/**'))):,}")
    lookup_bytes = sum(path.stat().st_size for path in store.glob("lookup/*"))
    print_row("The look-up, for each file", f"{lookup_bytes / FILES:.1f} bytes")

    chosen.write_text("\n".join(random.choices(names, k=API_READS)))
    ours = median_of(lambda: reads_by_api("pack", store, chosen), 5)
    theirs = median_of(lambda: reads_by_api("loose", folder, chosen), 5)
    compare(f"{API_READS:,} random reads through the API, with opening", ours, "Loose files", theirs)
    compare_commands("One read as a command", store, archive, random.sample(names, COMMAND_READS))
    one_of_a_million(random)
