// The input is JSON, CSV or a stream. Its records must not depend on how its bytes arrive, and what is read must be
// read the same once skimdex has written it.
#include "support/read_table.h"

namespace skimdex::test {
namespace {

/// Nothing if the whole input is refused.
std::optional<std::vector<std::string>> outcomes_of(std::string_view bytes, tables::TableFormat form,
                                                    std::size_t piece) {
  std::vector<std::string> outcomes;
  try {
    outcomes = read_table(bytes, form, piece);
  } catch (const Error&) {
    return std::nullopt;
  }
  for (const std::string& outcome : outcomes) {
    if (outcome.ends_with('!')) continue;
    const std::string json = outcome.substr(outcome.find(':') + 1);
    const Event event = records::event_from_json(json);
    if (records::to_json(event) != json) std::abort();
  }
  return outcomes;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  for (const tables::TableFormat form : {tables::TableFormat::kJson, tables::TableFormat::kCsv}) {
    const auto whole = outcomes_of(bytes, form, size);
    const auto in_pieces = outcomes_of(bytes, form, 1 + size % 7);
    if (whole && whole != in_pieces) std::abort();
  }
  return 0;
}

}  // namespace skimdex::test
