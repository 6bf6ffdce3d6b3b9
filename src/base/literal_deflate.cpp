#include "base/literal_deflate.h"

#include <array>
#include <queue>

namespace skimdex::inline base {
namespace {

constexpr std::size_t kBlockBytes = 128 << 10;
constexpr std::size_t kEndOfBlock = 256;
constexpr std::size_t kSymbols = 257;
/// With this limit, four codes fit into 64 bits together with the up to 7 bits that a flush leaves over.
constexpr unsigned kLongestCode = 14;
constexpr std::size_t kHeaderBytes = 160;

using BySymbol = std::array<std::uint32_t, kSymbols>;

/// Writes bits, lowest first. It stores whole words, so the buffer needs eight spare bytes at its end.
struct BitWriter {
  char* next;
  std::uint64_t held = 0;
  unsigned held_bits = 0;

  void add(std::uint64_t bits, unsigned count) {
    held |= bits << held_bits;
    held_bits += count;
  }
  void flush() {
    std::memcpy(next, &held, sizeof held);
    next += held_bits / 8;
    held >>= held_bits & ~7U;
    held_bits %= 8;
  }
  void put(std::uint64_t bits, unsigned count) {
    add(bits, count);
    flush();
  }
};

/// DEFLATE stores a code from its highest bit down.
std::uint32_t reversed(std::uint32_t code, unsigned length) {
  std::uint32_t bits = 0;
  for (unsigned i = 0; i < length; ++i) bits = bits << 1 | (code >> i & 1);
  return bits;
}

BySymbol counts_in(std::span<const std::uint8_t> block) {
  // Four tables are used in turn, so that increments for a repeated byte do not wait for each other.
  std::array<BySymbol, 4> counts{};
  std::size_t i = 0;
  for (; i + 4 <= block.size(); i += 4) {
#pragma GCC unroll 4
    for (std::size_t lane = 0; lane < 4; ++lane) ++counts[lane][block[i + lane]];
  }
  for (; i < block.size(); ++i) ++counts[0][block[i]];
  for (std::size_t byte = 0; byte < kEndOfBlock; ++byte)
    counts[0][byte] += counts[1][byte] + counts[2][byte] + counts[3][byte];
  counts[0][kEndOfBlock] = 1;
  // A Huffman code needs at least two symbols.
  counts[0][0] |= 1;
  return counts[0];
}

/// Returns the Huffman code lengths. Raises the counts of rare symbols until no code is longer than kLongestCode.
BySymbol code_lengths(const BySymbol& counts) {
  for (std::uint32_t min_count = kBlockBytes >> kLongestCode;; min_count *= 2) {
    using Node = std::pair<std::uint32_t, std::uint32_t>;
    std::priority_queue<Node, std::vector<Node>, std::greater<>> lightest;
    for (std::uint32_t symbol = 0; symbol < kSymbols; ++symbol) {
      if (counts[symbol] > 0) lightest.emplace(std::max(counts[symbol], min_count), symbol);
    }
    // 0 stands for no parent.
    std::array<std::uint32_t, 2 * kSymbols> parents{};
    for (std::uint32_t joined = kSymbols; lightest.size() > 1; ++joined) {
      std::uint32_t weight = 0;
      for (int child = 0; child < 2; ++child, lightest.pop()) {
        weight += lightest.top().first;
        parents[lightest.top().second] = joined;
      }
      lightest.emplace(weight, joined);
    }
    BySymbol lengths{};
    for (std::size_t symbol = 0; symbol < kSymbols; ++symbol) {
      for (std::uint32_t node = parents[symbol]; node != 0; node = parents[node]) ++lengths[symbol];
    }
    if (std::ranges::max(lengths) <= kLongestCode) return lengths;
  }
}

BySymbol codes_of(const BySymbol& lengths) {
  BySymbol codes{};
  for (std::uint32_t length = 1, code = 0; length <= kLongestCode; ++length, code *= 2) {
    for (std::size_t symbol = 0; symbol < kSymbols; ++symbol) {
      if (lengths[symbol] == length) codes[symbol] = reversed(code++, length);
    }
  }
  return codes;
}

void put_header(const BySymbol& lengths, bool is_last, BitWriter& out) {
  out.put(is_last ? 1 : 0, 1);
  // The block has dynamic Huffman codes, with 257 literal codes, 2 distance codes and all 19 code-length codes.
  out.put(2, 2);
  out.put(0, 5);
  out.put(1, 5);
  out.put(15, 4);
  // The three code-length codes for repeats come first, and are unused. Each of the others takes 4 bits.
  for (int code = 0; code < 19; ++code) out.put(code < 3 ? 0 : 4, 3);
  for (const std::uint32_t length : lengths) out.put(reversed(length, 4), 4);
  for (int distance = 0; distance < 2; ++distance) out.put(reversed(1, 4), 4);
}

BitWriter put_block(std::span<const std::uint8_t> block, bool is_last, BitWriter out) {
  const BySymbol lengths = code_lengths(counts_in(block));
  const BySymbol codes = codes_of(lengths);
  put_header(lengths, is_last, out);
  std::size_t i = 0;
  for (; i + 4 <= block.size(); i += 4) {
#pragma GCC unroll 4
    for (std::size_t lane = 0; lane < 4; ++lane) out.add(codes[block[i + lane]], lengths[block[i + lane]]);
    out.flush();
  }
  for (; i < block.size(); ++i) out.put(codes[block[i]], lengths[block[i]]);
  out.put(codes[kEndOfBlock], lengths[kEndOfBlock]);
  return out;
}

}  // namespace

Buffer<char> deflate_as_literals(std::string_view plain) {
  const std::size_t blocks = std::max<std::size_t>((plain.size() + kBlockBytes - 1) / kBlockBytes, 1);
  Buffer<char> compressed(plain.size() * kLongestCode / 8 + blocks * kHeaderBytes);
  BitWriter out{compressed.data()};
  for (std::size_t number = 0; number < blocks; ++number) {
    const std::string_view block = plain.substr(number * kBlockBytes, kBlockBytes);
    out = put_block({reinterpret_cast<const std::uint8_t*>(block.data()), block.size()}, number + 1 == blocks, out);
  }
  compressed.resize(out.next - compressed.data() + (out.held_bits > 0 ? 1 : 0));
  return compressed;
}

}  // namespace skimdex::inline base
