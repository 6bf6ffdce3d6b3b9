#include "rootio/sample/sample_file.h"

namespace skimdex::rootio {

void write_tags(SampleFile& file) {
  Table events("Events");
  events.scalar<std::int32_t>("run", "run number") = static_cast<std::int32_t>(file.task.file_number + 1);
  auto& event = events.scalar<std::uint64_t>("event", "event number");
  auto& nch = events.scalar<std::int32_t>("nch", "charged tracks");
  auto& nne = events.scalar<std::int32_t>("nne", "neutral tracks");
  auto& ngam = events.scalar<std::int32_t>("ngam", "photons");
  auto& hlt = events.scalar<bool>("hlt", "trigger decision");
  auto& met = events.scalar<float>("met", "missing transverse energy");
  auto& ht = events.scalar<float>("ht", "sum of transverse energies");

  const Shuffle shuffle(file.task.total_events, file.task.seed);
  const Poisson charged(4);
  const Poisson neutral(6);
  const Poisson photons(2);
  Random& random = file.random;
  file.write(events, file.task.events, [&](std::uint64_t entry) {
    event = shuffle(file.task.first_event + entry) + 1;
    nch = charged(random);
    nne = neutral(random);
    ngam = photons(random);
    hlt = random.chance(0.05);
    met = static_cast<float>(random.exponential(30));
    ht = static_cast<float>(random.exponential(200));
  });
}

}  // namespace skimdex::rootio
