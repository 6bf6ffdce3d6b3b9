#include "execute/served_executor.h"

#include "base/report.h"
#include "execute/remote.h"
#include "execute/row_records.h"

namespace skimdex::execute {

ServedExecutor::ServedExecutor(const OpenDataset& dataset, const RunOptions& options)
    : Executor(dataset, options, false), remote_(*dataset.remote), call_options_(options) {
  call_options_.on_notice = [this](std::string_view notice) {
    if (notices_.emplace(notice).second) notify(this->options(), "{}", notice);
  };
}

Explanation ServedExecutor::explain(const Cut& cut) { return remote_.ask(ExplainCall{plan_for(cut)}, call_options_); }

std::vector<SkippedFile> ServedExecutor::check(CheckDepth depth) {
  return remote_.ask(CheckCall{depth == CheckDepth::kAllBytes}, call_options_);
}

PlanResult ServedExecutor::execute(const Plan& plan, const query::BatchVisitor& visitor) {
  PlanCall call{plan};
  PlanCall::Record last;
  BatchDecoder decoder(snapshot(), plan.listing && plan.listing->has_places());
  const auto take = [&](std::string_view bytes) {
    last = decode<PlanCall::Record>(bytes);
    if (!plan.listing && !last.batches.empty()) fail(ErrorCode::kDamaged, "{} sent events unasked", remote_.url());
    for (EncodedBatch& batch : last.batches) {
      decoder.decode(last.names, batch, visitor);
      call.events_received += batch.size;
    }
  };
  remote_.stream([&] { return call; }, take, call_options_);
  if (!last.result) fail(ErrorCode::kDamaged, "the answer of {} has no result", remote_.url());
  if (Rows::Data none{last.names}; plan.listing && plan.listing->columns && call.events_received == 0) visitor(none);
  // Merging checks that the states fit the sinks.
  const aggregate::GroupStates received = std::exchange(last.result->states, {});
  aggregate::merge_states(last.result->states, received, plan.sinks);
  return std::move(*last.result);
}

}  // namespace skimdex::execute
