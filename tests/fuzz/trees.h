// Real trees for the fuzzers of the decoders, from the ROOT files in the folder `trees` of the working one.
#pragma once

#include "base/file.h"
#include "rootio/source_file.h"

class TBranch;

namespace skimdex::test {

struct FuzzedTree {
  /// A copy of the file in memory, which may be overwritten.
  const Descriptor* bytes;
  rootio::SourceFile* file;
  std::string path;
  /// Those with entries and baskets.
  std::vector<TBranch*> branches;
};

/// Starts ROOT. Each has some such branches.
const std::vector<FuzzedTree>& fuzzed_trees();

/// Reads a fuzzer's input as choices. Past its end, each is 0.
class Choices {
 public:
  Choices(const std::uint8_t* data, std::size_t size) : rest_(data, size) {}

  [[nodiscard]] bool has_more() const { return !rest_.empty(); }
  std::uint8_t byte() { return rest_.empty() ? 0 : std::exchange(rest_, rest_.subspan(1))[0]; }
  /// From 0 up to, but without, `end`.
  std::size_t below(std::size_t end) {
    const std::size_t high = byte();
    return (high << 8 | byte()) % end;
  }

 private:
  std::span<const std::uint8_t> rest_;
};

}  // namespace skimdex::test
