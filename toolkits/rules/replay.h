#pragma once

#include "base/external_sort.h"
#include "rules/engine.h"

namespace skimdex {

/// Gives recorded events to rules in the order of their times. Events of one time are ordered by what they hold, so the
/// firings do not depend on the order in which they were added. Only the events that concern some rule are kept.
class Replay {
 public:
  using FaultVisitor = std::function<void(const std::string& place, const std::string& cause)>;

  /// `engine` has the clock of the events, and must outlive this object.
  explicit Replay(RuleEngine& engine);

  /// Takes the live events, and leaves them live. Adds to the batch's faults.
  void add(EventBatch& batch);
  /// Throws ErrorCode::kBadRequest if a rule needs times, and no event has one.
  void finish(const RuleEngine::Visitor& on_firing, const FaultVisitor& on_fault);
  /// Empty unless the events seem to have times that were not taken for such.
  [[nodiscard]] std::string warning() const;

 private:
  void require_no_need_of_times() const;
  void note_time(Nanoseconds time);
  [[nodiscard]] bool is_needed(const Field& field) const;
  void keep(const Event& event, std::optional<Nanoseconds> time, std::span<const RuleMatch> matches,
            const std::string& place);

  RuleEngine& engine_;
  /// Those that keys and texts name. Absent where some action sends whole events.
  std::optional<std::vector<std::string>> needed_fields_;
  ExternalSort sorted_;
  std::string record_;
  std::uint64_t events_ = 0;
  /// Of the first event.
  std::string field_with_date_;
  std::optional<std::pair<Nanoseconds, Nanoseconds>> first_and_last_time_;
  /// Events that concern no rule still show periodic rules that time has not leapt. One in each such step is enough.
  Nanoseconds clock_step_ = 0;
  std::set<Nanoseconds> clock_steps_;
};

}  // namespace skimdex
