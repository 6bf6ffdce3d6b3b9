#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "records/batch.h"
#include "records/field_use.h"

namespace skimdex {

/// The names in an expression that are not constants, sorted and each once.
std::vector<std::string> field_names_in(std::string_view text);

/// An expression of the cut language over the fields of events. A field may be a number in one event, text in the next
/// and absent from a third, so it is bound anew for each mix of kinds, and no event's result depends on another event.
/// Thread-safe.
class FieldExpression {
 public:
  enum class Use : std::uint8_t { kCut, kNumber, kValue };
  /// `value` has one row for each of `rows`, which ascend. Its texts last as long as the batch and this object.
  using Visitor = std::function<void(const Positions& rows, Value& value)>;

  /// Throws ErrorCode::kBadRequest if no event could make it right.
  FieldExpression(std::string text, Use use);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const FieldUses& fields() const { return fields_; }
  /// As it is bound for an event with no fields: each is an Op::kAbsent with its name. See also kOnOwnClock.
  [[nodiscard]] const Expr& tree() const { return tree_; }

  /// Events that it cannot be evaluated for are added to `faults`, and left out.
  void evaluate(EventBatch& batch, const Positions& rows, std::vector<EventFault>& faults,
                const Visitor& visitor) const;
  /// Of a cut: those of `rows` that pass.
  Positions passing(EventBatch& batch, const Positions& rows, std::vector<EventFault>& faults) const;

  /// Whether its values in this batch come unchanged from floats.
  [[nodiscard]] bool gives_floats(const EventBatch& batch) const;

  /// After a run: what is probably a mistake in it.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  struct Binding {
    Expr expr;
    std::string refusal;
    /// Those that `expr` takes the fields in.
    std::string shapes;
  };
  /// Gives the values of the field with this place in `names_`.
  using Loader = std::function<Value(std::size_t name, const Positions& rows)>;

  /// `shapes` has a letter for each name.
  [[nodiscard]] Expr bind(const std::string& shapes, const EventBatch& batch) const;
  [[nodiscard]] Binding new_binding(const std::string& shapes, const EventBatch& batch) const;
  std::shared_ptr<const Binding> binding_for(const std::string& shapes, const EventBatch& batch) const;
  /// The value of the name with this place in `names_`. Where it must be a number, a text may spell one, or a date.
  /// Such a number, or a member, is put into `made`.
  const FieldValue* input_of(const Event& event, std::size_t name, std::list<FieldValue>& made) const;
  /// Whether a text of this leaf that spells a date is meant as one. Among amounts, it is a spreadsheet's mistake.
  [[nodiscard]] bool takes_dates(const Event& event, const std::string& leaf) const;
  void evaluate_alike(const Expr& expr, const Positions& rows, const Loader& load, std::vector<EventFault>& faults,
                      const Visitor& visitor) const;
  void evaluate_columns(const EventBatch& batch, const Positions& rows, std::vector<EventFault>& faults,
                        const Visitor& visitor) const;

  std::string text_;
  Use use_;
  /// Those of the leaves, sorted, and in step with them whether each must be a number.
  std::vector<std::string> names_;
  std::vector<bool> needs_number_;
  FieldUses fields_;
  Expr tree_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::shared_ptr<const Binding>> bindings_;
  mutable std::atomic<bool> has_paired_unevenly_ = false;
};

}  // namespace skimdex
