// The stages `cut`, `define`, `prescale` and `limit`.
#include "base/text.h"
#include "expr/definitions.h"
#include "pipeline/field_setter.h"
#include "pipeline/stage.h"
#include "records/field_expression.h"

namespace skimdex::pipeline {
namespace {

class CutStage final : public Stage {
 public:
  explicit CutStage(const std::string& text) : cut_(text, records::FieldExpression::Use::kCut) {}

  [[nodiscard]] Ordering ordering() const override { return Ordering::kStateless; }
  void use_objects(records::SharedObjectNames& objects) override { cut_.use_objects(objects); }
  [[nodiscard]] std::vector<FieldNeed> needs() const override { return needs_of(cut_); }
  [[nodiscard]] std::vector<std::string> warnings() const override { return cut_.warnings(); }

  bool process(records::EventBatch& batch) override {
    batch.live = cut_.passing(batch, batch.live, batch.faults);
    return true;
  }

 private:
  records::FieldExpression cut_;
};

class DefineStage final : public Stage {
 public:
  explicit DefineStage(const std::vector<expr::Definition>& definitions) {
    for (const expr::Definition& definition : definitions) setters_.emplace_back(definition, nullptr);
  }

  void use_objects(records::SharedObjectNames& objects) override {
    for (const FieldSetter& setter : std::exchange(setters_, {})) {
      const expr::Definition definition{setter.name(), setter.expression().text()};
      if (records::stands_for_objects(definition.expression, *objects)) {
        objects = objects->with_objects(definition);
      } else {
        setters_.emplace_back(definition, objects);
        objects = objects->with_field(definition.name);
      }
    }
  }

  [[nodiscard]] Ordering ordering() const override { return Ordering::kStateless; }

  [[nodiscard]] std::optional<std::vector<std::string>> provides() const override {
    std::vector<std::string> names;
    std::ranges::transform(setters_, std::back_inserter(names), &FieldSetter::name);
    return names;
  }

  [[nodiscard]] std::vector<FieldNeed> needs() const override {
    std::vector<FieldNeed> all;
    std::set<std::string> provided;
    for (const FieldSetter& setter : setters_) {
      for (FieldNeed& need : needs_of(setter.expression())) {
        if (!provided.contains(need.name)) all.push_back(std::move(need));
      }
      provided.insert(setter.name());
    }
    return all;
  }

  [[nodiscard]] std::vector<std::string> warnings() const override {
    std::vector<std::string> all;
    for (const FieldSetter& setter : setters_)
      std::ranges::copy(setter.expression().warnings(), std::back_inserter(all));
    return all;
  }

  void plan_recomputation(DatasetDefinitions& definitions) override {
    for (auto setter = setters_.begin(); setter != setters_.end();) {
      const std::string& name = (setter++)->name();
      for (const DatasetDefinitions::Dependent& dependent : definitions.after_setting(name))
        setters_.emplace(setter, dependent.definition, dependent.objects);
    }
  }

  bool process(records::EventBatch& batch) override {
    for (const FieldSetter& setter : setters_) setter.set(batch, batch.live);
    return true;
  }

 private:
  std::list<FieldSetter> setters_;
};

class PrescaleStage final : public Stage {
 public:
  explicit PrescaleStage(std::uint64_t factor) : factor_(factor) {}

  [[nodiscard]] bool needs_events_again() const override { return false; }

  bool process(records::EventBatch& batch) override {
    const expr::Positions all = std::exchange(batch.live, {});
    for (; skipped_ < all.size(); skipped_ += factor_) batch.live.push_back(all[skipped_]);
    skipped_ -= all.size();
    return true;
  }

 private:
  std::uint64_t factor_;
  /// The number of events to reject before the next one passes.
  std::uint64_t skipped_ = 0;
};

class LimitStage final : public Stage {
 public:
  explicit LimitStage(std::uint64_t events) : left_(events) {}

  [[nodiscard]] Ordering ordering() const override { return Ordering::kEventByEvent; }
  [[nodiscard]] bool needs_events_again() const override { return false; }
  bool process(records::EventBatch& /*batch*/) override { return --left_ > 0; }

 private:
  std::uint64_t left_;
};

}  // namespace

StagePlan plan_simple_stage(const std::string& kind, StepReader& settings) {
  if (kind == "cut") {
    const std::string text = settings.required(kind);
    return {text, [text] { return std::make_unique<CutStage>(text); }};
  }
  if (kind == "define") {
    std::vector<expr::Definition> definitions;
    std::vector<std::string> names;
    for (const std::string& text : settings.all(kind))
      names.push_back(definitions.emplace_back(expr::parse_definition(text)).name);
    return {"define " + join_some(names, 3), [definitions] { return std::make_unique<DefineStage>(definitions); }};
  }
  const std::uint64_t number = settings.number(kind).value();
  const std::string name = fmt::format("{} {}", kind, number);
  if (kind == "limit") return {name, [number] { return std::make_unique<LimitStage>(number); }};
  return {name, [number] { return std::make_unique<PrescaleStage>(number); }};
}

}  // namespace skimdex::pipeline
