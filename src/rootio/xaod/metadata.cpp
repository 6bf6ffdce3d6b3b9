#include "rootio/xaod/metadata.h"

#include <simdjson.h>

#include "base/checksum.h"
#include "base/nested_columns.h"
#include "base/text.h"

namespace skimdex::rootio {
namespace {

/// Where the two formats keep the menu of one level.
struct MenuFormat {
  std::string_view json_container;
  std::string_view json_list;
  std::string_view json_bit;
  std::string_view names;
  std::string_view bits;
};
constexpr MenuFormat kFirstLevelMenu{"TriggerMenuJson_L1", "items", "ctpid", "itemNames", "itemCtpIds"};
constexpr MenuFormat kHighLevelMenu{"TriggerMenuJson_HLT", "chains", "counter", "chainNames", "chainIds"};

/// The menus of each key. A key should have just one.
using MenusFound = std::map<std::uint32_t, std::set<TriggerMenu>>;

/// Calls `visitor` with the values of `columns` in each entry. Does nothing if one of them is absent.
void for_each_metadata_entry(ColumnSource& metadata, std::initializer_list<std::optional<std::size_t>> columns,
                             const std::function<void(const std::vector<ColumnData>&)>& visitor) {
  std::vector<ColumnRequest> requests;
  for (const std::optional<std::size_t>& column : columns) {
    if (!column) return;
    requests.push_back({*column});
  }
  for (std::uint64_t entry = 0; entry < metadata.entries(); ++entry)
    visitor(metadata.read(requests, {{entry, entry + 1}}));
}

/// Returns nothing unless `text` is a menu. Athena writes its numbers with or without quotes.
std::optional<TriggerMenu> parse_menu(const std::string& text, const MenuFormat& format) {
  simdjson::dom::parser parser;
  simdjson::dom::object triggers;
  if (parser.parse(text)[format.json_list].get(triggers) != simdjson::SUCCESS) return std::nullopt;
  TriggerMenu menu;
  for (const auto& [name, trigger] : triggers) {
    std::uint64_t bit = UINT64_MAX;
    if (std::string_view digits; trigger[format.json_bit].get(digits) == simdjson::SUCCESS) {
      bit = number_in<std::uint64_t>(digits).value_or(UINT64_MAX);
    } else if (trigger[format.json_bit].get(bit) != simdjson::SUCCESS) {
      return std::nullopt;
    }
    if (bit > UINT32_MAX) return std::nullopt;
    menu.emplace(name, bit);
  }
  return menu;
}

MenusFound read_json_menus(ColumnSource& metadata, const MenuFormat& format, const std::set<std::uint32_t>& keys,
                           std::string& fault) {
  MenusFound found;
  std::set<std::pair<std::uint32_t, std::string>> parsed;
  const auto add_entry = [&](const std::vector<ColumnData>& entry) {
    const std::span stored_keys = entry[0].values<std::uint32_t>();
    const std::vector<std::string>& texts = entry[1].texts;
    for (std::size_t i = 0; i < std::min(stored_keys.size(), texts.size()); ++i) {
      const std::uint32_t key = stored_keys[i];
      if (!keys.contains(key) || !parsed.emplace(key, digest(texts[i])).second) continue;
      if (std::optional<TriggerMenu> menu = parse_menu(texts[i], format)) {
        found[key].insert(std::move(*menu));
      } else {
        fault = fmt::format("has a menu that cannot be read for the super master key {}", key);
      }
    }
  };
  for_each_metadata_entry(metadata,
                          {find_aux_column(metadata, format.json_container, "key", Type::kUInt32, true),
                           find_aux_column(metadata, format.json_container, "payload", Type::kText, true)},
                          add_entry);
  return found;
}

MenusFound read_listed_menus(ColumnSource& metadata, const MenuFormat& format, const std::set<std::uint32_t>& keys,
                             std::string& fault) {
  MenusFound found;
  const auto add_entry = [&](const std::vector<ColumnData>& entry) {
    const std::span stored_keys = entry[0].values<std::uint32_t>();
    const std::span sizes = entry[1].values<std::uint32_t>();
    if (sizes.size() != stored_keys.size() || !std::ranges::equal(sizes, entry[2].values<std::uint32_t>())) {
      fault = "has a menu whose names and numbers do not pair up";
      return;
    }
    for (std::size_t i = 0, first = 0; i < sizes.size(); first += sizes[i++]) {
      if (!keys.contains(stored_keys[i])) continue;
      TriggerMenu menu;
      for (std::size_t at = first; at < first + sizes[i]; ++at)
        menu.emplace(entry[3].texts[at], entry[4].values<std::uint16_t>()[at]);
      found[stored_keys[i]].insert(std::move(menu));
    }
  };
  const auto column = [&](std::string_view member, std::string_view suffix, Type type) {
    return find_aux_column(metadata, "TriggerMenu", fmt::format("{}{}", member, suffix), type, true);
  };
  for_each_metadata_entry(
      metadata,
      {column("smk", "", Type::kUInt32), column(format.names, kRowLengthsSuffix, Type::kUInt32),
       column(format.bits, kRowLengthsSuffix, Type::kUInt32), column(format.names, kFlatValuesSuffix, Type::kText),
       column(format.bits, kFlatValuesSuffix, Type::kUInt16)},
      add_entry);
  return found;
}

}  // namespace

TriggerMenus read_trigger_menus(ColumnSource& metadata, TriggerLevel level, const std::set<std::uint32_t>& keys) {
  const MenuFormat& format = level == TriggerLevel::kFirst ? kFirstLevelMenu : kHighLevelMenu;
  TriggerMenus menus;
  MenusFound found = read_json_menus(metadata, format, keys, menus.fault);
  if (found.size() < keys.size()) found.merge(read_listed_menus(metadata, format, keys, menus.fault));
  for (const std::uint32_t key : keys) {
    const std::set<TriggerMenu>& candidates = found[key];
    if (candidates.size() == 1) {
      menus.by_key[key] = *candidates.begin();
    } else if (menus.fault.empty()) {
      menus.fault =
          fmt::format("has {} for the super master key {}", candidates.empty() ? "no menu" : "several menus", key);
    }
  }
  if (!menus.fault.empty()) menus.by_key.clear();
  return menus;
}

std::map<std::string, std::uint32_t> read_container_keys(ColumnSource& metadata) {
  std::map<std::string, std::set<std::uint32_t>> found;
  const auto add_entry = [&](const std::vector<ColumnData>& entry) {
    const std::span keys = entry[1].values<std::uint32_t>();
    if (keys.size() != entry[0].texts.size()) return;
    for (std::size_t i = 0; i < keys.size(); ++i) found[entry[0].texts[i]].insert(keys[i]);
  };
  // The object is named EventFormat, or after its stream, as in EventFormatStreamDAOD_PHYSLITE.
  constexpr std::string_view kNames = ".m_branchNames";
  const std::vector<ColumnInfo>& columns = metadata.columns();
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const std::string& name = columns[i].name;
    if (!name.starts_with("EventFormat") || !name.ends_with(kNames) || columns[i].type != Type::kText) continue;
    const auto keys =
        std::ranges::find(columns, name.substr(0, name.size() - kNames.size()) + ".m_branchHashes", &ColumnInfo::name);
    if (keys != columns.end() && keys->type == Type::kUInt32)
      for_each_metadata_entry(metadata, {i, keys - columns.begin()}, add_entry);
  }
  std::map<std::string, std::uint32_t> keys;
  for (const auto& [name, candidates] : found) {
    // A null link has the key 0.
    if (candidates.size() == 1 && *candidates.begin() != 0) keys[name] = *candidates.begin();
  }
  return keys;
}

std::optional<std::size_t> find_aux_column(const ColumnSource& source, std::string_view container,
                                           std::string_view member, Type type, bool is_array) {
  for (const std::string_view store : {"Aux.", "Aux:.", "AuxDyn.", "AuxDyn:"}) {
    const auto found =
        std::ranges::find(source.columns(), fmt::format("{}{}{}", container, store, member), &ColumnInfo::name);
    if (found != source.columns().end() && found->type == type && found->is_array == is_array)
      return found - source.columns().begin();
  }
  return std::nullopt;
}

}  // namespace skimdex::rootio
