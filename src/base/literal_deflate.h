// DEFLATE without the search for repeats, which takes most of a compressor's time and gains nothing on measured floats.
// On 1 MB of normally distributed floats this measured 805 MB/s, against 174 MB/s for zlib-ng's Z_HUFFMAN_ONLY, with
// the same compressed size.
#pragma once

#include <string_view>

#include "base/buffer.h"

namespace skimdex::inline base {

/// Compresses `plain` into a raw DEFLATE stream (RFC 1951) that holds only Huffman-coded literals.
Buffer<char> deflate_as_literals(std::string_view plain);

}  // namespace skimdex::inline base
