#pragma once

#include "expr/catalog.h"
#include "records/field_expression.h"

namespace skimdex {

/// Sets a field to the value of an expression. Thread-safe.
class FieldSetter {
 public:
  explicit FieldSetter(const Definition& definition)
      : name_(definition.name), expression_(definition.expression, FieldExpression::Use::kValue) {}

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const FieldExpression& expression() const { return expression_; }

  /// Sets the field in `rows`, which must be live; in a batch of columns they must be all the live rows. Rows on which
  /// the expression fails become faults, and are removed from `batch.live`.
  void set(EventBatch& batch, const Positions& rows) const;

 private:
  void add_column(EventBatch& batch, const Positions& rows) const;
  void set_fields(EventBatch& batch, const Positions& rows) const;

  std::string name_;
  FieldExpression expression_;
};

}  // namespace skimdex
