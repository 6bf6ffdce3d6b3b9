#pragma once

#include "rootio/skim/read_source.h"
#include "tasks/skim_messages.h"

namespace skimdex::rootio {

/// Keeps the files of an output's models open, since each of its trees, in each folder, reads them again.
class ModelFiles {
 public:
  explicit ModelFiles(const Heartbeat& heartbeat) : heartbeat_(heartbeat) {}

  /// Runs `work(file)` on the model's source or stub.
  template <typename Work>
  void read(const tasks::TreeModel& model, const Work& work) {
    if (files_.size() > kMaxOpenFiles) files_.clear();
    read_source_or_stub(model.source, model.stub, heartbeat_, files_[model.source.address], work);
  }

 private:
  static constexpr std::size_t kMaxOpenFiles = 8;

  const Heartbeat& heartbeat_;
  std::map<std::string, std::optional<SourceFile>> files_;
};

}  // namespace skimdex::rootio
