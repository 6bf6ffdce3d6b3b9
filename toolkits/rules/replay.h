#pragma once

#include "base/external_sort.h"
#include "rules/engine.h"

namespace skimdex::rules {

/// Feeds recorded events to the rules in time order. Events with equal times are ordered by their content, so the
/// firings do not depend on the order of input. Only the events that match some rule are kept.
class Replay {
 public:
  using FaultVisitor = std::function<void(const std::string& place, const std::string& cause)>;

  /// `engine` must use Clock::kEventTime, and must outlive this object.
  explicit Replay(RuleEngine& engine);

  /// Matches and stores the batch's live events. Appends to its faults, but rejects no rows.
  void add(records::EventBatch& batch);
  /// Runs the rules on the sorted events. Throws ErrorCode::kBadRequest if a rule needs times and no event has one.
  void finish(const RuleEngine::Visitor& on_firing, const FaultVisitor& on_fault);
  /// Returns a warning if the events have a date that was not used as their time, and otherwise an empty string.
  [[nodiscard]] std::string warning() const;

 private:
  void require_no_need_of_times() const;
  void note_time(records::Nanoseconds time);
  [[nodiscard]] bool is_needed(const Field& field) const;
  void keep(const Event& event, std::optional<records::Nanoseconds> time, std::span<const RuleMatch> matches,
            const std::string& place);

  RuleEngine& engine_;
  /// Lists the fields that `per` and the placeholders name. It is nullopt if some action sends whole events.
  std::optional<std::vector<std::string>> needed_fields_;
  ExternalSort sorted_;
  std::string record_;
  std::uint64_t events_ = 0;
  /// Names the first event's first field that looks like a date, if there is one.
  std::string field_with_date_;
  std::optional<std::pair<records::Nanoseconds, records::Nanoseconds>> first_and_last_time_;
  /// One empty event is kept for each step of this size that has events, so that periodic rules see no false gap.
  records::Nanoseconds clock_step_ = 0;
  std::set<records::Nanoseconds> clock_steps_;
};

}  // namespace skimdex::rules
