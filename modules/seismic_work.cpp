// The seismic toolkit as a module. Dask workers and pipelines load it on demand, and so need not link FFTW.
#include "seismic/stages.h"
#include "seismic/tdoa.h"
#include "tasks/toolkit.h"

void skimdex_toolkit_work(std::string_view work, const skimdex::Heartbeat& heartbeat, std::string& answer) {
  using namespace skimdex::seismic;
  const auto own = skimdex::decode<skimdex::seismic::TdoaWork>(work);
  std::vector<skimdex::seismic::Measurements> all;
  for (const skimdex::seismic::EventWindow& window : own.windows) {
    heartbeat();
    all.push_back(skimdex::seismic::measure(window, own.options, {.threads = 1}));
  }
  answer = skimdex::encode(all);
}

void skimdex_toolkit_stage(const std::string& kind, skimdex::pipeline::StepReader& settings,
                           skimdex::pipeline::StagePlan& plan) {
  plan = skimdex::seismic::plan_seismic_stage(kind, settings);
}
