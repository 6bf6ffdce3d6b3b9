"""The worker's function takes the place of ROOT's for compressing baskets; see apps/worker/fast_compression.cpp."""

import zlib

import numpy as np
import uproot
from conftest import write_table


def has_only_literals(zlib_stream):
    """Whether the first block has its own Huffman codes, and none for repeats; see RFC 1951, section 3.2.7."""
    header = int.from_bytes(zlib_stream[2:4], "little")
    return header >> 1 & 3 == 2 and header >> 3 & 31 == 0


def test_a_skim_of_noise_is_not_compressed_by_roots_zlib(skimdex, tmp_path):
    noise = np.random.default_rng(1).normal(30, 10, 400_000).astype(np.float32)
    write_table(tmp_path / "a.root", x=noise)
    skimdex("skim", "a.root", "entry > 0", "-o", "out.root")
    with uproot.open(tmp_path / "out.root") as file:
        branch = file["Events"]["x"]
        assert np.array_equal(branch.array(library="np"), noise[1:])
        key = branch.basket_key(0)
    # ROOT puts nine bytes of its own before the stream.
    stream = (tmp_path / "out.root").read_bytes()[key.fSeekKey + key.fKeylen + 9 : key.fSeekKey + key.fNbytes]
    assert has_only_literals(stream)
    assert not has_only_literals(zlib.compress(zlib.decompress(stream), 1))
