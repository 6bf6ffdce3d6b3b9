// The input is a list of ids, or a mask. What is read must be read the same once skimdex has written it.
#include "fixture.h"
#include "query/event_id.h"
#include "query/lumi_mask.h"

namespace skimdex::test {

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::vector<std::string> ids;
  LumiMask mask;
  try {
    ids = query::parse_id_list(text_of(data, size), "list");
  } catch (const Error&) {
    ids.clear();
  }
  try {
    mask = query::parse_mask(text_of(data, size), "mask");
  } catch (const Error&) {
    mask.clear();
  }
  std::string written;
  for (const std::string& id : ids) written += id + "\n";
  if (query::parse_id_list(written, "list") != ids || query::parse_mask(to_json(mask), "mask") != mask) std::abort();
  return 0;
}

}  // namespace skimdex::test
