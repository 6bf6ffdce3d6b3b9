// The input is a rule file, a form feed, and JSON Lines. Rules that have been accepted take any events.
#include "records/json.h"
#include "rules/engine.h"

namespace skimdex::test {

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const std::string_view yaml = bytes.substr(0, bytes.find('\f'));
  std::vector<rules::Rule> rules;
  records::EventBatch batch;
  try {
    rules = rules::read_rules(yaml, {"rules"});
    batch.records = records::records_of_message("events", bytes.substr(std::min(yaml.size() + 1, size)));
  } catch (const Error&) {
    return 0;
  }
  records::read_records(batch, [](const records::RawRecord& record) { return records::event_from_json(record.bytes); });
  rules::RuleEngine(std::move(rules), rules::RuleEngine::Clock::kEventTime, "").process(batch, [](rules::Firing&&) {});
  return 0;
}

}  // namespace skimdex::test
