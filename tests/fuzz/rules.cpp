// The input is a rule file, a form feed, and JSON Lines. Rules that have been accepted take any events.
#include "records/json.h"
#include "rules/engine.h"

namespace skimdex::test {

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const std::string_view yaml = bytes.substr(0, bytes.find('\f'));
  std::vector<Rule> rules;
  EventBatch batch;
  try {
    rules = read_rules(yaml, {"rules"});
    batch.records = records_of_message("events", bytes.substr(std::min(yaml.size() + 1, size)));
  } catch (const Error&) {
    return 0;
  }
  read_records(batch, [](const RawRecord& record) { return event_from_json(record.bytes); });
  RuleEngine(std::move(rules), RuleEngine::Clock::kEventTime, "").process(batch, [](Firing&&) {});
  return 0;
}

}  // namespace skimdex::test
