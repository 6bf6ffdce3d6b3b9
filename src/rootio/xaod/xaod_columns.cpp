#include "rootio/xaod/xaod_columns.h"

#include <algorithm>
#include <unordered_set>

#include "rootio/columns.h"
#include "rootio/xaod/metadata.h"

namespace skimdex::rootio {
namespace {

constexpr const char* kMetadataTree = "MetaData";
/// A decision takes about a kilobyte, so only so many are held at once.
constexpr std::uint64_t kDecisionsInRead = 8192;
/// The decisions of so many events stay in the CPU's cache while each trigger's bit is taken from them.
constexpr std::size_t kDecisionsInTile = 128;
/// Stands for the bit of a trigger that a menu lacks. It lies beyond every decision.
constexpr std::uint64_t kNoTriggerBit = UINT64_MAX;

/// Calls `visitor` with consecutive parts of `entries` that have at most kDecisionsInRead entries.
void for_each_decision_read(const EntryRanges& entries, const std::function<void(const EntryRanges&)>& visitor) {
  EntryRanges part;
  std::uint64_t room = kDecisionsInRead;
  for (EntryRange rest : entries) {
    while (rest.begin < rest.end) {
      const std::uint64_t count = std::min(room, rest.end - rest.begin);
      part.push_back({rest.begin, rest.begin + count});
      rest.begin += count;
      room -= count;
      if (room > 0) continue;
      visitor(std::exchange(part, {}));
      room = kDecisionsInRead;
    }
  }
  if (!part.empty()) visitor(part);
}

/// Returns the member of xTrigDecision that has a trigger's bit. For an item of the first level, that is the decision
/// after prescale and veto. Only Run 1 had a second level.
std::string_view decision_member(TriggerLevel level, std::string_view trigger) {
  if (level == TriggerLevel::kFirst) return "tav";
  return trigger.starts_with("L2_") ? "lvl2PassedPhysics" : "efPassedPhysics";
}

class XaodColumns final : public ColumnSource {
 public:
  XaodColumns(SourceFile& file, ColumnSource& events) : events_(events) {
    for (const ColumnInfo& column : events.columns()) stored_names_.insert(column.name);
    const bool has_metadata = std::ranges::count(file.tree_paths(), kMetadataTree) > 0;
    const std::unique_ptr<ColumnSource> metadata = has_metadata ? open_columns(file, kMetadataTree) : nullptr;
    find_menu_keys();
    add_triggers(metadata.get(), TriggerLevel::kHigh, "HLT_*");
    add_triggers(metadata.get(), TriggerLevel::kFirst, "L1_*");
    if (metadata) add_container_keys(*metadata);
  }

  [[nodiscard]] std::uint64_t entries() const override { return events_.entries(); }
  [[nodiscard]] const std::vector<ColumnInfo>& columns() const override { return columns_; }
  [[nodiscard]] double bytes_per_entry(std::size_t column) const override {
    return columns_[column].type == Type::kUInt32 ? sizeof(std::uint32_t) : 1;
  }

  std::vector<ColumnData> read(std::span<const ColumnRequest> requests, const EntryRanges& entries) override {
    const std::uint64_t rows = count_entries(entries);
    std::vector<ColumnData> results(requests.size());
    std::map<std::size_t, std::vector<WantedFlag>> by_decision;
    for (std::size_t i = 0; i < requests.size(); ++i) {
      wants_values(requests[i], columns_);
      const Recipe& recipe = recipes_[requests[i].column];
      results[i].type = columns_[requests[i].column].type;
      if (results[i].type == Type::kBool) {
        by_decision[recipe.decision].push_back({&recipe, results[i].extend<std::uint8_t>(rows)});
      } else {
        std::fill_n(results[i].extend<std::uint32_t>(rows), rows, recipe.constant);
      }
    }
    for (auto& [decision, flags] : by_decision)
      for_each_decision_read(entries, [&](const EntryRanges& part) { unpack(decision, part, flags); });
    return results;
  }

 private:
  /// How a column gets its values.
  struct Recipe {
    /// For a trigger: the column of `events_` with the words of the decision, and the bit in each of `menu_keys_`.
    std::size_t decision = 0;
    std::vector<std::uint64_t> bits;
    /// For a container's key.
    std::uint32_t constant = 0;
  };
  struct WantedFlag {
    const Recipe* recipe = nullptr;
    std::uint8_t* next = nullptr;
  };

  /// A skim that was converted to another format holds these columns itself.
  void add(ColumnInfo column, Recipe recipe) {
    if (!stored_names_.insert(column.name).second) return;
    columns_.push_back(std::move(column));
    recipes_.push_back(std::move(recipe));
  }

  /// Athena chooses the menu by TrigConfKeys. The decision has a copy of that key, for skims that kept only the
  /// decision.
  void find_menu_keys() {
    const std::vector<ColumnInfo>& stored = events_.columns();
    const auto own = std::ranges::find(stored, "TrigConfKeys.m_smk", &ColumnInfo::name);
    key_column_ = own != stored.end() && own->type == Type::kUInt32 && !own->is_array
                      ? std::optional<std::size_t>(own - stored.begin())
                      : find_aux_column(events_, "xTrigDecision", "smk", Type::kUInt32, false);
    if (!key_column_) return;
    std::set<std::uint32_t> keys;
    for_each_decision_read({{0, entries()}}, [&](const EntryRanges& part) {
      const std::vector<ColumnData> read = events_.read(std::array{ColumnRequest{*key_column_}}, part);
      for (const std::uint32_t key : read[0].values<std::uint32_t>()) keys.insert(key);
    });
    menu_keys_.assign(keys.begin(), keys.end());
  }

  /// If the triggers cannot be named, an opaque column called `group` says why.
  void add_triggers(ColumnSource* metadata, TriggerLevel level, const char* group) {
    std::map<std::string_view, std::optional<std::size_t>> decisions;
    const auto decision_of = [&](std::string_view trigger) {
      const auto [known, is_new] = decisions.try_emplace(decision_member(level, trigger));
      if (is_new) known->second = find_aux_column(events_, "xTrigDecision", known->first, Type::kUInt32, true);
      return known->second;
    };
    if (entries() == 0 || !decision_of(group)) return;
    TriggerMenus menus{.fault = key_column_ ? "has no tree MetaData" : "has no super master key"};
    if (metadata != nullptr && key_column_)
      menus = read_trigger_menus(*metadata, level, {menu_keys_.begin(), menu_keys_.end()});
    if (!menus.fault.empty())
      return add({.name = group, .opaque_reason = "a set of triggers without names, since the file " + menus.fault},
                 {});

    std::map<std::string, std::vector<std::uint64_t>> bits;
    for (std::size_t i = 0; i < menu_keys_.size(); ++i) {
      for (const auto& [name, bit] : menus.by_key.at(menu_keys_[i]))
        bits.try_emplace(name, menu_keys_.size(), kNoTriggerBit).first->second[i] = bit;
    }
    for (auto& [name, own] : bits) {
      const std::optional<std::size_t> decision = decision_of(name);
      if (decision && !name.empty()) add({.name = name, .type = Type::kBool}, {*decision, std::move(own)});
    }
  }

  void add_container_keys(ColumnSource& metadata) {
    std::unordered_set<std::string_view> with_variables;
    for (const ColumnInfo& column : events_.columns()) {
      const std::size_t end = column.name.find("Aux");
      if (column.is_array && end != std::string::npos)
        with_variables.insert(std::string_view(column.name).substr(0, end));
    }
    for (const auto& [name, key] : read_container_keys(metadata)) {
      if (with_variables.contains(name)) add({.name = name + "Aux.sgkey", .type = Type::kUInt32}, {.constant = key});
    }
  }

  /// Writes the next values of `flags`, whose bits lie in the column `decision`.
  void unpack(std::size_t decision, const EntryRanges& entries, std::vector<WantedFlag>& flags) {
    const std::vector<ColumnData> read =
        events_.read(std::array{ColumnRequest{key_column_.value()}, ColumnRequest{decision}}, entries);
    const std::span keys = read[0].values<std::uint32_t>();
    std::span words = read[1].values<std::uint32_t>();
    std::array<std::span<const std::uint32_t>, kDecisionsInTile> decisions;
    std::array<std::size_t, kDecisionsInTile> menus{};
    for (std::size_t first = 0; first < keys.size(); first += kDecisionsInTile) {
      const std::size_t rows = std::min(kDecisionsInTile, keys.size() - first);
      for (std::size_t row = 0; row < rows; ++row) {
        decisions[row] = words.first(read[1].lengths[first + row]);
        words = words.subspan(decisions[row].size());
        const auto menu = std::ranges::lower_bound(menu_keys_, keys[first + row]);
        if (menu == menu_keys_.end() || *menu != keys[first + row])
          fail(ErrorCode::kSourceChanged, "its super master keys changed while it was read");
        menus[row] = menu - menu_keys_.begin();
      }
      for (WantedFlag& flag : flags) {
        std::uint8_t* out = std::exchange(flag.next, flag.next + rows);
        const std::uint64_t* bits = flag.recipe->bits.data();
        for (std::size_t row = 0; row < rows; ++row) {
          // As in Athena, a bit beyond the stored words is not set.
          const std::uint64_t bit = bits[menus[row]];
          out[row] = bit / 32 < decisions[row].size() ? (decisions[row][bit / 32] >> bit % 32) & 1 : 0;
        }
      }
    }
  }

  ColumnSource& events_;
  std::unordered_set<std::string> stored_names_;
  /// The column of `events_` with the super master key, and its distinct values in ascending order.
  std::optional<std::size_t> key_column_;
  std::vector<std::uint32_t> menu_keys_;
  std::vector<ColumnInfo> columns_;
  std::vector<Recipe> recipes_;
};

/// Every xAOD container has an auxiliary store, whose name ends in Aux or AuxDyn.
bool is_in_aux_store(const ColumnInfo& column) {
  const std::string_view owner = std::string_view(column.name).substr(0, column.name.find_first_of(".:"));
  return owner.size() < column.name.size() &&
         (owner == "xTrigDecisionAux" || owner == "EventInfoAux" || owner.ends_with("AuxDyn"));
}

}  // namespace

std::unique_ptr<ColumnSource> open_xaod_columns(SourceFile& file, ColumnSource& events) {
  if (std::ranges::none_of(events.columns(), is_in_aux_store)) return nullptr;
  auto columns = std::make_unique<XaodColumns>(file, events);
  return columns->columns().empty() ? nullptr : std::move(columns);
}

}  // namespace skimdex::rootio
