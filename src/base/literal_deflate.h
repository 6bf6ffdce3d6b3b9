// Measured reals hardly ever repeat, so the search for repeats, which takes most of a compressor's time, gains nothing.
#pragma once

#include <string_view>

#include "base/buffer.h"

namespace skimdex {

/// `plain` as a raw DEFLATE stream (RFC 1951) that holds only Huffman-coded bytes.
Buffer<char> deflate_as_literals(std::string_view plain);

}  // namespace skimdex
