#pragma once

#include <memory>

#include "base/source.h"
#include "tag_index/profile.h"

namespace skimdex {

/// A plug-in's tags, computed from `events`, which must outlive the result. Null if those lack one of its inputs, and
/// then `why_not` gets the cause. Throws if the library cannot be loaded, is another build than `plugin` says, or has a
/// SHA-256 that is not among `trusted`.
std::unique_ptr<ColumnSource> open_plugin_columns(const Plugin& plugin, std::span<const std::string> trusted,
                                                  ColumnSource& events, Heartbeat heartbeat,
                                                  std::vector<std::string>& why_not);

}  // namespace skimdex
