#include "dataset/file_headers.h"

#include <fmt/ranges.h>

#include "dataset/access.h"
#include "execute/source_bytes.h"
#include "tasks/parallel.h"

namespace skimdex::dataset {
namespace {

constexpr std::uint64_t kRootHeaderBytes = 100;

std::string uuid_in(std::string_view header) {
  // From version 1,000,000 on, three offsets before the UUID take eight bytes instead of four.
  const bool is_wide = __builtin_bswap32(Cursor(header.substr(4)).fixed<std::uint32_t>()) >= 1'000'000;
  return fmt::format("{:02x}", fmt::join(values_in<std::uint8_t>(header.substr(is_wide ? 59 : 47, 16)), ""));
}

}  // namespace

std::vector<std::uint64_t> require_unchanged(const Dataset& dataset, const std::vector<std::string>& addresses,
                                             const RunOptions& run) {
  const execute::OpenDataset& state = opened(dataset);
  const tag_index::Inventory inventory(state.snapshot.get());
  std::vector<std::uint64_t> numbers;
  numbers.reserve(addresses.size());
  for (const std::string& address : addresses) numbers.push_back(inventory.find(address).value());
  state.require_unchanged(numbers, run);
  return numbers;
}

std::vector<FileHeader> headers_of(const Dataset& dataset, const std::vector<std::string>& addresses,
                                   const RunOptions& run) {
  const execute::OpenDataset& state = opened(dataset);
  const std::vector<std::uint64_t> numbers = require_unchanged(dataset, addresses, run);
  std::vector<FileHeader> headers(numbers.size());
  RunOptions quiet = run;
  quiet.on_notice = nullptr;
  tasks::parallel_for_each_remote(numbers.size(), quiet, [&](std::size_t i) {
    headers[i].entries = state.snapshot->file(numbers[i]).entries();
    headers[i].uuid = uuid_in(execute::read_source_bytes(state, numbers[i], {{0, kRootHeaderBytes}}, quiet));
  });
  return headers;
}

}  // namespace skimdex::dataset
