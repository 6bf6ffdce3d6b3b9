// An input chooses a basket of a real file, and overwrites bytes of its record: its key, its compressed blocks, or its
// cells and offsets where it has no compression. The reader must refuse it, or give cells that lie inside the basket.
#include <TBranch.h>
#include <unistd.h>

#include "base/checksum.h"
#include "rootio/basket_reader.h"
#include "trees.h"

namespace skimdex::test {
namespace {

/// False if it is refused.
bool reads_first_basket(rootio::SourceFile& file, TBranch& branch) try {
  rootio::BasketReader reader(file);
  const rootio::Basket& basket = reader.basket_of(branch, 0);
  for (std::uint64_t entry = basket.first_entry; entry < basket.end_entry; ++entry) {
    const std::string_view cell = basket.raw_entries(entry, entry + 1);
    if (cell.begin() < basket.bytes.begin() || cell.end() > basket.bytes.end()) std::abort();
    std::ignore = basket.original_position(entry);
  }
  // The copy has ASan look at each byte.
  std::ignore = checksum(std::string(basket.bytes));
  return true;
} catch (const Error&) {
  return false;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  Choices choices(data, size);
  const FuzzedTree& tree = fuzzed_trees()[choices.below(fuzzed_trees().size())];
  TBranch& branch = *tree.branches[choices.below(tree.branches.size())];
  const auto overwrite = [&](std::string_view record) {
    if (::pwrite(tree.bytes->number(), record.data(), record.size(), branch.GetBasketSeek(0)) < 0) std::abort();
  };
  std::string original(branch.GetBasketBytes()[0], '\0');
  tree.file->read_at(branch.GetBasketSeek(0), original);
  std::string record = original;
  while (choices.has_more()) {
    // The tables of offsets stand at the end.
    const bool is_from_end = choices.byte() % 2 == 1;
    const std::size_t place = choices.below(record.size());
    record[is_from_end ? record.size() - 1 - place : place] = static_cast<char>(choices.byte());
  }
  overwrite(record);
  std::ignore = reads_first_basket(*tree.file, branch);
  overwrite(original);
  return 0;
}

}  // namespace skimdex::test
