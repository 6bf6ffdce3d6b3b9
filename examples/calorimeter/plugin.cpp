// A source that makes up showers, and a processor that calibrates them. pipeline.yaml uses both.
#include <skimdex/processor.h>

#include <stdexcept>

#include "hits.pb.h"

namespace {

constexpr std::int64_t kEventsInSpill = 100;

class TestPulses final : public skimdex::Source {
 public:
  explicit TestPulses(std::int64_t events) : events_(events) {}

  void open(const std::vector<std::string>& /*ids*/) override { given_ = 0; }

  Step next(skimdex::Event& event) override {
    if (given_ == events_) return Step::kEnd;
    event.id = {"run", "spill", "event"};
    event.set("run", std::int64_t{7});
    event.set("spill", given_ / kEventsInSpill);
    event.set("event", given_ % kEventsInSpill);
    event.set("origin", "simulated");
    auto& hits = event.changed_payload<calorimeter::Hits>();
    for (std::int64_t cell = 0; cell < given_ % 5; ++cell) hits.add_energies(static_cast<double>(given_ % 11 + cell));
    ++given_;
    return Step::kEvent;
  }

 private:
  std::int64_t events_;
  std::int64_t given_ = 0;
};

class Calibration final : public skimdex::Processor {
 public:
  explicit Calibration(double gain) : gain_(gain) {}

  [[nodiscard]] bool is_stateless() const override { return true; }

  Verdict process(skimdex::Event& event) override {
    const auto* hits = event.payload<calorimeter::Hits>();
    if (hits == nullptr) throw std::runtime_error("it has no hits");
    if (hits->energies().empty()) return Verdict::kReject;
    double sum = 0;
    for (double& energy : *event.changed_payload<calorimeter::Hits>().mutable_energies()) sum += energy *= gain_;
    event.set("energy", sum);
    return Verdict::kPass;
  }

 private:
  double gain_;
};

std::string only_setting(const skimdex::StepSettings& settings, const std::string& key) {
  if (settings.size() != 1 || settings[0].first != key) throw std::invalid_argument("its one setting is " + key);
  return settings[0].second;
}

}  // namespace

skimdex::Source* skimdex_source_v1(const skimdex::StepSettings& settings) {
  return new TestPulses(std::stoll(only_setting(settings, "events")));
}

skimdex::Processor* skimdex_processor_v1(const skimdex::StepSettings& settings) {
  return new Calibration(std::stod(only_setting(settings, "gain")));
}
