// Reads the stream that pipeline.yaml writes: first one event by its id, and then all of them in a pipeline.
#include <skimdex/pipeline.h>

#include <iostream>

#include "hits.pb.h"

namespace {

struct HitCounter final : skimdex::Processor {
  void start_run() override { hits = 0; }

  Verdict process(skimdex::Event& event) override {
    hits += event.payload<calorimeter::Hits>()->energies_size();
    return Verdict::kPass;
  }

  int hits = 0;
};

}  // namespace

int main() try {
  const std::unique_ptr<skimdex::Source> source = skimdex::make_source({{"stream", "showers.skxs"}});
  source->open({"7:2:14"});
  for (skimdex::Event event; source->next(event) == skimdex::Source::Step::kEvent; event = {})
    std::cout << "7:2:14 has " << std::get<double>(*event.find("energy")) << " GeV\n";
  source->close();

  const auto counter = std::make_shared<HitCounter>();
  skimdex::Pipeline pipeline({{"stream", "showers.skxs"}});
  const skimdex::PipelineReport report = pipeline.add({{"cut", "spill < 5"}}).add("hits", counter).run();
  std::cout << report.processors[1].seen << " showers have " << counter->hits << " hits\n";
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
