// The stage that counts events and sums expressions, grouped by the values of some fields.
#include <cmath>

#include "aggregate/sum_sink.h"
#include "base/text.h"
#include "pipeline/stage.h"
#include "records/field_expression.h"

namespace skimdex::pipeline {
namespace {

constexpr std::size_t kMaxGroups = 2'000'000;

struct TallySettings {
  std::vector<std::string> by;
  std::vector<std::string> sums;
  std::string output;
};

/// Orders the keys of groups. Integers and reals sort together, so 1 and 1.0 are equal.
bool comes_before(const FieldValue& a, const FieldValue& b) {
  const auto rank_of = [](const FieldValue& value) {
    const auto* real = std::get_if<double>(&value);
    const std::optional<expr::Wide> integer = records::integer_of(value);
    if (real != nullptr && std::isnan(*real)) return std::pair<std::size_t, expr::Exact>(3, 0);
    if (real != nullptr || integer)
      return std::pair<std::size_t, expr::Exact>(2, integer ? static_cast<expr::Exact>(*integer) : *real);
    return std::pair<std::size_t, expr::Exact>(value.index(), records::real_of(value).value_or(0));
  };
  const auto* first = std::get_if<std::string>(&a);
  const auto* second = std::get_if<std::string>(&b);
  return first != nullptr && second != nullptr ? *first < *second : rank_of(a) < rank_of(b);
}

class TallyStage final : public Stage {
 public:
  explicit TallyStage(const TallySettings& settings) : table_(settings.output), columns_(settings.by) {
    for (const std::string& text : settings.by) expressions_.emplace_back(text, records::FieldExpression::Use::kValue);
    for (const std::string& text : settings.sums)
      expressions_.emplace_back(text, records::FieldExpression::Use::kNumber);
    keys_ = columns_.size();
    for (std::size_t i = 0; i < keys_; ++i) float_keys_.push_back(i);
    columns_.emplace_back("events");
    for (const std::string& text : settings.sums) columns_.push_back("sum_" + text);
    if (keys_ == 0) groups_[{}].totals.resize(expressions_.size());
  }

  void use_objects(records::SharedObjectNames& objects) override {
    for (records::FieldExpression& expression : expressions_) expression.use_objects(objects);
  }

  [[nodiscard]] std::vector<FieldNeed> needs() const override {
    std::vector<FieldNeed> all;
    for (std::size_t i = 0; i < expressions_.size(); ++i) {
      for (FieldNeed& need : needs_of(expressions_[i])) {
        need.use.is_key = i < keys_ && expressions_[i].tree().op == expr::Op::kAbsent;
        all.push_back(std::move(need));
      }
    }
    return all;
  }

  [[nodiscard]] std::vector<std::string> warnings() const override {
    std::vector<std::string> all;
    for (const records::FieldExpression& each : expressions_)
      std::ranges::copy(each.warnings(), std::back_inserter(all));
    return all;
  }

  void start(StageContext& context) override { table_.start(context); }
  void publish() override { table_.publish(); }

  bool process(records::EventBatch& batch) override {
    // All expressions are evaluated first, so that an event counts wholly or not at all.
    std::deque<expr::Value> values;
    std::vector<Buffer<Spot>> spots;
    const std::size_t first_fault = batch.faults.size();
    for (const records::FieldExpression& expression : expressions_) {
      Buffer<Spot>& by_row = spots.emplace_back(batch.size);
      expression.evaluate(batch, batch.live, batch.faults, [&](const expr::Positions& rows, expr::Value& value) {
        values.push_back(std::move(value));
        for (std::uint32_t i = 0; i < rows.size(); ++i) by_row[rows[i]] = {&values.back(), i};
      });
    }
    batch.drop_faulty(first_fault);
    for (std::size_t i = 0; i < keys_; ++i) {
      if (!expressions_[i].gives_floats(batch)) std::erase(float_keys_, i);
    }
    std::vector<FieldValue> key(keys_);
    for_each_live(batch, true, [&](std::uint32_t row) {
      for (std::size_t i = 0; i < keys_; ++i) {
        if (spots[i][row].value->offsets)
          fail(ErrorCode::kDamaged, "{} is an array, and so names no group", columns_[i]);
        key[i] = records::field_at(*spots[i][row].value, spots[i][row].row).value_or(FieldValue());
      }
      Group& group = groups_[key];
      if (groups_.size() > kMaxGroups) fail(ErrorCode::kUnsupported, "there are more than {} groups", kMaxGroups);
      ++group.events;
      group.totals.resize(spots.size() - keys_);
      for (std::size_t i = keys_; i < spots.size(); ++i) add(spots[i][row], group.totals[i - keys_]);
    });
    return true;
  }

  void finish(PipelineReport& report) override {
    ResultTable table{"", columns_, {}, float_keys_};
    for (const auto& [key, group] : groups_) {
      std::vector<FieldValue>& row = table.rows.emplace_back(key);
      row.emplace_back(group.events);
      for (const aggregate::SumSink::State& sum : group.totals)
        std::visit([&](auto number) { row.emplace_back(number); }, aggregate::SumSink::result(sum));
    }
    table_.write(std::move(table), report);
  }

 private:
  struct Spot {
    const expr::Value* value;
    std::uint32_t row;
  };
  struct Group {
    std::int64_t events = 0;
    std::vector<aggregate::SumSink::State> totals;
  };
  struct KeyOrder {
    bool operator()(const std::vector<FieldValue>& a, const std::vector<FieldValue>& b) const {
      return std::ranges::lexicographical_compare(a, b, comes_before);
    }
  };

  static void add(Spot spot, aggregate::SumSink::State& sum) {
    const expr::Positions* offsets = spot.value->offsets.get();
    if (offsets == nullptr) return sum.add(*spot.value, spot.row, spot.row + 1);
    sum.add(*spot.value, (*offsets)[spot.row], (*offsets)[spot.row + 1]);
  }

  TableOutput table_;
  std::vector<std::string> columns_;
  /// The expressions that name the groups, and then those that are summed.
  std::deque<records::FieldExpression> expressions_;
  std::size_t keys_ = 0;
  /// The indices of the keys that have been floats in every batch.
  std::vector<std::size_t> float_keys_;
  std::map<std::vector<FieldValue>, Group, KeyOrder> groups_;
};

}  // namespace

StagePlan plan_tally(StepReader& settings) {
  TallySettings tally;
  tally.by = settings.list("tally");
  tally.sums = settings.list("sum");
  tally.output = settings.resolved(settings.text("output"));
  return {tally.by.empty() ? "tally" : "tally " + join_some(tally.by),
          [tally] { return std::make_unique<TallyStage>(tally); }};
}

}  // namespace skimdex::pipeline
