#pragma once

#include "execute/executor.h"

namespace skimdex::execute {

/// Sends plans to the server of a dataset. After a broken link, a listing goes on where it stopped.
class ServedExecutor final : public Executor {
 public:
  ServedExecutor(const OpenDataset& dataset, const RunOptions& options);

  Explanation explain(const Cut& cut) override;
  std::vector<SkippedFile> check(CheckDepth depth) override;

 private:
  PlanResult execute(const Plan& plan, const query::BatchVisitor& visitor) override;

  const Remote& remote_;
  /// The verb's options, but each of the server's notices is passed on only once. A verb may run one cut twice.
  RunOptions call_options_;
  std::set<std::string, std::less<>> notices_;
};

}  // namespace skimdex::execute
