// Reads what the tree MetaData of one of ATLAS's xAOD files says about its events. A skim has an entry there for each
// of its sources, and all of them count.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "base/source.h"

namespace skimdex::rootio {

/// Maps the name of each trigger to the number of its bit in an event's decision.
using TriggerMenu = std::map<std::string, std::uint32_t>;

enum class TriggerLevel : std::uint8_t { kFirst, kHigh };

struct TriggerMenus {
  /// The menu of each super master key.
  std::map<std::uint32_t, TriggerMenu> by_key;
  /// Unless it is empty, there are no menus. It completes "the file ...".
  std::string fault;
};

/// Returns the menus of `keys`, from Run 3's JSON or else from Run 2's lists.
TriggerMenus read_trigger_menus(ColumnSource& metadata, TriggerLevel level, const std::set<std::uint32_t>& keys);

/// Maps the name of each container to its key, which element links have as m_persKey.
std::map<std::string, std::uint32_t> read_container_keys(ColumnSource& metadata);

/// Returns the index of the column `member` of the auxiliary store of `container`, if it has this type and shape.
std::optional<std::size_t> find_aux_column(const ColumnSource& source, std::string_view container,
                                           std::string_view member, Type type, bool is_array);

}  // namespace skimdex::rootio
