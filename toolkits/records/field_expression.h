#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "records/batch.h"
#include "records/field_use.h"
#include "records/object_names.h"

namespace skimdex::records {

using SharedObjectNames = std::shared_ptr<const ObjectNames>;

/// Returns whether `text` stands for objects, and so cannot be the value of a field.
bool stands_for_objects(const std::string& text, const ObjectNames& objects);

/// Evaluates an expression of the cut language on the fields of events. A field may be a number in one event, text in
/// the next and absent from a third. The expression is therefore bound once for each combination of field types
/// ("shapes"), and no event's result depends on another event. Thread-safe.
class FieldExpression {
 public:
  enum class Use : std::uint8_t { kCut, kNumber, kValue };
  /// `value` has one row for each of the ascending `rows`. Its strings live as long as the batch and this object.
  using Visitor = std::function<void(const expr::Positions& rows, expr::Value& value)>;

  /// Throws ErrorCode::kBadRequest if the expression is invalid whatever the fields hold. Without `objects`, one that
  /// may speak of objects is checked only by use_objects(), which must then be called before anything else.
  FieldExpression(std::string text, Use use, SharedObjectNames objects = nullptr);

  void use_objects(SharedObjectNames objects);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] const FieldUses& fields() const { return fields_; }
  /// Returns the tree as bound with all fields absent: each is an Op::kAbsent whose name may have a time suffix.
  [[nodiscard]] const expr::Expr& tree() const { return tree_; }

  /// Passes the results to `visitor`, group by group. Events that cannot be evaluated go to `faults` instead.
  void evaluate(EventBatch& batch, const expr::Positions& rows, std::vector<EventFault>& faults,
                const Visitor& visitor) const;
  /// Returns the `rows` that pass. The expression must have been made with Use::kCut.
  expr::Positions passing(EventBatch& batch, const expr::Positions& rows, std::vector<EventFault>& faults) const;

  /// Returns true if the results for this batch are unchanged values of 32-bit float columns.
  [[nodiscard]] bool gives_floats(const EventBatch& batch) const;

  /// Returns the probable mistakes in the expression that the events so far have revealed.
  [[nodiscard]] std::vector<std::string> warnings() const;

 private:
  struct Binding {
    expr::Expr expr;
    std::string bind_error;
    /// The shapes that `expr` was bound with, in which each NaN or infinity has become a real or a text.
    std::string shapes;
  };
  /// Loads the given rows of the field `names_[name]`.
  using Loader = std::function<expr::Value(std::size_t name, const expr::Positions& rows)>;

  /// Compiles the expression for `shapes`, which has one letter for each of `names_`.
  [[nodiscard]] expr::Expr bind(const std::string& shapes) const;
  [[nodiscard]] Binding new_binding(const std::string& shapes) const;
  std::shared_ptr<const Binding> binding_for(const std::string& shapes, const EventBatch& batch) const;
  /// Returns the event's value for `names_[name]`. Where a number is needed, a string that spells a number or a date is
  /// converted. Converted values and JSON members are stored in `made`.
  const FieldValue* input_of(const Event& event, std::size_t name, std::list<FieldValue>& made) const;
  /// Returns true if a date in this leaf is meant as a time. Among amounts, a date is a spreadsheet's mistake.
  [[nodiscard]] bool takes_dates(const Event& event, const std::string& leaf) const;
  void evaluate_group(const expr::Expr& expr, const expr::Positions& rows, const Loader& load,
                      std::vector<EventFault>& faults, const Visitor& visitor) const;
  void evaluate_columns(const EventBatch& batch, const expr::Positions& rows, std::vector<EventFault>& faults,
                        const Visitor& visitor) const;

  std::string text_;
  Use use_;
  SharedObjectNames objects_;
  /// Those of `names_` that the text does not name, and that its objects are made of.
  std::set<std::string> object_columns_;
  /// `names_` has the sorted leaf names, and `needs_number_` says for each whether it must be a number.
  std::vector<std::string> names_;
  std::vector<bool> needs_number_;
  FieldUses fields_;
  expr::Expr tree_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::shared_ptr<const Binding>> bindings_;
  mutable std::atomic<bool> has_paired_unevenly_ = false;
};

}  // namespace skimdex::records
