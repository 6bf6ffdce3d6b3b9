#pragma once

#include "expr/catalog.h"
#include "records/field_expression.h"

namespace skimdex {

/// Gives a field the value of an expression. Thread-safe.
class FieldSetter {
 public:
  explicit FieldSetter(const Definition& definition)
      : name_(definition.name), expression_(definition.expression, FieldExpression::Use::kValue) {}

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const FieldExpression& expression() const { return expression_; }

  /// `rows` are live, and in a batch of columns they are all that are. Those that the expression cannot take become
  /// faults, and leave `batch.live`.
  void set(EventBatch& batch, const Positions& rows) const;

 private:
  void add_column(EventBatch& batch, const Positions& rows) const;
  void set_fields(EventBatch& batch, const Positions& rows) const;

  std::string name_;
  FieldExpression expression_;
};

}  // namespace skimdex
