#pragma once

#include "execute/calls.h"
#include "query/matches.h"

namespace skimdex {

class Client;

/// One version of a served dataset. Thread-safe.
class Remote {
 public:
  Remote(std::shared_ptr<const Client> client, std::string name, std::uint64_t version, std::uint64_t mark)
      : client_(std::move(client)), name_(std::move(name)), version_(version), mark_(mark) {}

  /// `url` has no version. 0 stands for the latest.
  static Remote at(const std::string& url, std::uint64_t version);

  [[nodiscard]] const std::shared_ptr<const Client>& client() const { return client_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::uint64_t mark() const { return mark_; }
  [[nodiscard]] std::string url() const;

  template <typename Question>
  [[nodiscard]] Question::Answer ask(const Question& question, const RunOptions& run) const {
    return decode<typename Question::Answer>(single_answer(question, run));
  }
  /// `call` is made anew for each attempt.
  void stream(const std::function<Call()>& call, const std::function<void(std::string_view)>& on_record,
              const RunOptions& run) const;

  Summary rows(RowsCall call, const RowVisitor& visitor, const RunOptions& run) const;
  Summary matches(MatchCall call, const Snapshot& snapshot, const MatchVisitor& visitor, const RunOptions& run) const;

 private:
  [[nodiscard]] std::string single_answer(const Call& call, const RunOptions& run) const;

  std::shared_ptr<const Client> client_;
  std::string name_;
  std::uint64_t version_;
  std::uint64_t mark_;
};

/// Tells one version's content from another's.
std::uint64_t mark_of(const Snapshot& snapshot);

/// The stored object, whole.
std::string read_object(const Store& store, const std::string& name);

/// Sets the state's name, remote and snapshot. Where the server still has the version that `known` holds, they are its.
void open_remote(Dataset::State& state, const Remote& unpinned, const Dataset::State* known, const RunOptions& run);

/// Throws ErrorCode::kBadRequest unless they ascend and end by `end`.
void require_ordered(const EntryRanges& ranges, std::uint64_t end);

}  // namespace skimdex
