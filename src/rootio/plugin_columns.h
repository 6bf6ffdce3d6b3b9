#pragma once

#include <memory>

#include "base/source.h"
#include "tag_index/profile.h"

namespace skimdex::rootio {

/// Returns a plug-in's tags as columns computed from `events`, which must outlive the result. If `events` lacks an
/// input, returns null and appends the reason to `why_not`. Throws if the library cannot be loaded, is not the build
/// that `plugin` names, or has a SHA-256 that is not in `trusted`.
std::unique_ptr<ColumnSource> open_plugin_columns(const tag_index::Plugin& plugin, std::span<const std::string> trusted,
                                                  ColumnSource& events, Heartbeat heartbeat,
                                                  std::vector<std::string>& why_not);

}  // namespace skimdex::rootio
