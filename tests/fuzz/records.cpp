// The input is JSON Lines, CSV or a stream. Its records must not depend on how its bytes arrive, and what is read must
// be read the same once skimdex has written it.
#include "events/json.h"
#include "events/splitter.h"

namespace skimdex::test {
namespace {

std::string outcome_of(const RawRecord& record) {
  if (!record.fault.empty() || record.origin->encoding == Encoding::kStream) return record.fault + record.bytes;
  std::string json;
  try {
    json = to_json(record.origin->encoding == Encoding::kCsv ? event_from_csv(record.bytes, record.origin->header, {})
                                                             : event_from_json(record.bytes));
  } catch (const Error& error) {
    return error.what();
  }
  if (to_json(event_from_json(json)) != json) std::abort();
  return json;
}

/// Nothing if the whole input is refused.
std::optional<std::vector<std::string>> outcomes_of(std::string_view bytes, Encoding encoding, std::size_t piece) {
  Splitter splitter("input", encoding);
  std::vector<RawRecord> records;
  try {
    for (std::size_t at = 0; at < bytes.size(); at += piece) splitter.feed(bytes.substr(at, piece), records);
    splitter.finish(records);
  } catch (const Error&) {
    return std::nullopt;
  }
  std::vector<std::string> outcomes;
  outcomes.reserve(records.size());
  for (const RawRecord& record : records) outcomes.push_back(record.place() + outcome_of(record));
  return outcomes;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  for (const Encoding encoding : {Encoding::kJsonLines, Encoding::kCsv}) {
    const auto whole = outcomes_of(bytes, encoding, size);
    const auto in_pieces = outcomes_of(bytes, encoding, 1 + size % 7);
    if (whole && whole != in_pieces) std::abort();
  }
  return 0;
}

}  // namespace skimdex::test
