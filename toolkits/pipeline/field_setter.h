#pragma once

#include "expr/catalog.h"
#include "records/field_expression.h"

namespace skimdex::pipeline {

/// Sets a field to the value of an expression. Thread-safe.
class FieldSetter {
 public:
  /// See FieldExpression for `objects`.
  FieldSetter(const expr::Definition& definition, records::SharedObjectNames objects)
      : name_(definition.name),
        expression_(definition.expression, records::FieldExpression::Use::kValue, std::move(objects)) {}

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const records::FieldExpression& expression() const { return expression_; }

  /// Sets the field in `rows`, which must be live; in a batch of columns they must be all the live rows. Rows on which
  /// the expression fails become faults, and are removed from `batch.live`.
  void set(records::EventBatch& batch, const expr::Positions& rows) const;

 private:
  void add_column(records::EventBatch& batch, const expr::Positions& rows) const;
  void set_fields(records::EventBatch& batch, const expr::Positions& rows) const;

  std::string name_;
  records::FieldExpression expression_;
};

}  // namespace skimdex::pipeline
