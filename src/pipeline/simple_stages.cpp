// Cuts, definitions, prescales and limits.
#include "base/text.h"
#include "events/field_expression.h"
#include "expr/catalog.h"
#include "pipeline/stage.h"

namespace skimdex {
namespace {

class CutStage final : public Stage {
 public:
  explicit CutStage(const std::string& text) : cut_(text, FieldExpression::Use::kCut) {}

  [[nodiscard]] Pace pace() const override { return Pace::kStateless; }
  [[nodiscard]] std::vector<FieldNeed> needs() const override { return needs_of(cut_.names()); }
  [[nodiscard]] std::vector<std::string> warnings() const override { return cut_.warnings(); }

  bool process(EventBatch& batch) override {
    batch.live = cut_.passing(batch, batch.live, batch.faults);
    return true;
  }

 private:
  FieldExpression cut_;
};

class DefineStage final : public Stage {
 public:
  explicit DefineStage(const std::vector<Definition>& definitions) {
    for (const auto& [name, expression] : definitions) {
      names_.push_back(name);
      expressions_.emplace_back(expression, FieldExpression::Use::kValue);
    }
  }

  [[nodiscard]] Pace pace() const override { return Pace::kStateless; }
  [[nodiscard]] std::optional<std::vector<std::string>> provides() const override { return names_; }

  [[nodiscard]] std::vector<FieldNeed> needs() const override {
    std::vector<FieldNeed> all;
    for (std::size_t i = 0; i < names_.size(); ++i) {
      for (const std::string& name : expressions_[i].names()) {
        if (std::ranges::count(std::span(names_).first(i), name) == 0) all.push_back({name});
      }
    }
    return all;
  }

  [[nodiscard]] std::vector<std::string> warnings() const override {
    std::vector<std::string> all;
    for (const FieldExpression& expression : expressions_)
      std::ranges::copy(expression.warnings(), std::back_inserter(all));
    return all;
  }

  bool process(EventBatch& batch) override {
    for (std::size_t i = 0; i < names_.size(); ++i) {
      const std::size_t first_fault = batch.faults.size();
      batch.is_of_columns() ? add_column(i, batch) : set_fields(i, batch);
      batch.drop_faulty(first_fault);
    }
    return true;
  }

 private:
  void add_column(std::size_t number, EventBatch& batch) const {
    Value all;
    expressions_[number].evaluate(batch, batch.live, batch.faults, [&](const Positions& rows, const Value& value) {
      Positions places(batch.size, kNowhere);
      for (std::uint32_t place = 0; place < rows.size(); ++place) places[rows[place]] = place;
      all = take_rows(value, places);
    });
    // As in a record, a field that has been defined is there even if it is missing.
    all.is_absent = false;
    batch.columns.push_back({{.name = names_[number], .type = Type::kDouble}, std::move(all)});
  }

  void set_fields(std::size_t number, EventBatch& batch) const {
    // The expression refers to the events' fields until it is done.
    std::vector<std::pair<std::uint32_t, FieldValue>> values;
    values.reserve(batch.live.size());
    expressions_[number].evaluate(batch, batch.live, batch.faults, [&](const Positions& rows, const Value& value) {
      for (std::size_t i = 0; i < rows.size(); ++i)
        values.emplace_back(rows[i], field_at(value, i).value_or(FieldValue()));
    });
    for (auto& [row, value] : values) batch.events[row].set(names_[number], std::move(value));
  }

  std::vector<std::string> names_;
  std::deque<FieldExpression> expressions_;
};

class PrescaleStage final : public Stage {
 public:
  explicit PrescaleStage(std::uint64_t factor) : factor_(factor) {}

  bool process(EventBatch& batch) override {
    const Positions all = std::exchange(batch.live, {});
    for (; skipped_ < all.size(); skipped_ += factor_) batch.live.push_back(all[skipped_]);
    skipped_ -= all.size();
    return true;
  }

 private:
  std::uint64_t factor_;
  /// The events to reject before the next that passes.
  std::uint64_t skipped_ = 0;
};

class LimitStage final : public Stage {
 public:
  explicit LimitStage(std::uint64_t events) : left_(events) {}

  [[nodiscard]] Pace pace() const override { return Pace::kEventByEvent; }
  bool process(EventBatch& /*batch*/) override { return --left_ > 0; }

 private:
  std::uint64_t left_;
};

Definition definition_in(std::string_view text) {
  const std::size_t equals = text.find('=');
  if (equals == std::string_view::npos || text.substr(equals).starts_with("=="))
    fail(ErrorCode::kBadRequest, "a definition has the form NAME = EXPRESSION, and not {}", text);
  const std::string name(trimmed(text.substr(0, equals)));
  require_plain_name(name, "field");
  return {name, std::string(trimmed(text.substr(equals + 1)))};
}

}  // namespace

StagePlan plan_simple_stage(const std::string& kind, StepReader& settings) {
  if (kind == "cut") {
    const std::string text = settings.required(kind);
    return {text, [text] { return std::make_unique<CutStage>(text); }};
  }
  if (kind == "define") {
    std::vector<Definition> definitions;
    std::vector<std::string> names;
    for (const std::string& text : settings.all(kind))
      names.push_back(definitions.emplace_back(definition_in(text)).name);
    return {"define " + join_some(names, 3), [definitions] { return std::make_unique<DefineStage>(definitions); }};
  }
  const std::uint64_t number = settings.number(kind).value();
  const std::string name = fmt::format("{} {}", kind, number);
  if (kind == "limit") return {name, [number] { return std::make_unique<LimitStage>(number); }};
  return {name, [number] { return std::make_unique<PrescaleStage>(number); }};
}

}  // namespace skimdex
