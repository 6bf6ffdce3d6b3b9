#pragma once

#include "execute/calls.h"
#include "execute/open_dataset.h"

namespace skimdex::client {
class Client;
}  // namespace skimdex::client

namespace skimdex::execute {

/// One version of a served dataset. Thread-safe.
class Remote {
 public:
  Remote(std::shared_ptr<const client::Client> client, std::string name, std::uint64_t version,
         std::uint64_t manifest_checksum)
      : client_(std::move(client)), name_(std::move(name)), version_(version), manifest_checksum_(manifest_checksum) {}

  /// `url` must not name a version. A `version` of 0 stands for the latest.
  static Remote at(const std::string& url, std::uint64_t version);

  [[nodiscard]] const std::shared_ptr<const client::Client>& client() const { return client_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::uint64_t manifest_checksum() const { return manifest_checksum_; }
  [[nodiscard]] std::string url() const;

  template <typename Question>
  [[nodiscard]] Question::Answer ask(const Question& question, const RunOptions& run) const {
    return decode<typename Question::Answer>(single_answer(question, run));
  }
  /// Passes each record of the answer to `on_record`. `call` is invoked for each attempt, to ask for what is missing.
  void stream(const std::function<Call()>& call, const std::function<void(std::string_view)>& on_record,
              const RunOptions& run) const;

 private:
  [[nodiscard]] std::string single_answer(const Call& call, const RunOptions& run) const;

  std::shared_ptr<const client::Client> client_;
  std::string name_;
  std::uint64_t version_;
  std::uint64_t manifest_checksum_;
};

/// Returns the whole of a stored object.
std::string read_object(const storage::Store& store, const std::string& name);

/// Opens the version that `unpinned` names. If that is the version which `known` holds, the result shares its state.
OpenDataset open_remote(const Remote& unpinned, const OpenDataset* known, const RunOptions& run);

/// Throws ErrorCode::kBadRequest unless the ranges ascend and none goes past `end`.
void require_ordered(const EntryRanges& ranges, std::uint64_t end);

}  // namespace skimdex::execute
