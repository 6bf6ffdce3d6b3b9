#pragma once

#include <array>

#include "command.h"
#include "other_programs.h"

namespace skimdex::cli {

/// An option that becomes the setting of the same name, as a pipeline or Python would give it.
struct SettingOption {
  const char* name;
  /// Null for a flag.
  const char* form;
  const char* help;
};

/// Declares `option`. Its values go to `settings`.
CLI::Option* add_setting(const Command& command, const SettingOption& option, SettingTexts& settings);

/// The options of every command that reads tables.
inline constexpr auto kTableOptions = std::to_array<SettingOption>({
    {"--time", "COLUMN", "The column of the time, or DATE,TIME; by default one of the usual names"},
    {"--time-format", "FORM", "A pattern such as %d/%m/%Y, or unix, unix_ms, excel, mjd or jd"},
    {"--time-zone", "ZONE", "Of times that name none, as Europe/Zurich or +08:00; by default UTC"},
    {"--texts", "COLUMN,...", "Columns that are text, even where they look like numbers"},
    {"--encoding", "NAME", "Such as GBK, CP1252 or UTF-16; by default UTF-8"},
    {"--decimal-comma", "true|false", "Whether 1,250 has decimals, where the other cells do not tell"},
    {"--total-row", "skip|keep", "What to do with a row that looks like a total"},
});

/// The options of a live run of rules.
inline constexpr auto kLiveOptions = std::to_array<SettingOption>({
    {"--state", "FOLDER", "For the journal, the rules' state and undelivered actions"},
    {"--journal-limit", "SIZE", "By default 4G"},
    {"--lossy", nullptr, "Keep nothing on disk, and drop events to keep up"},
    {"--public", nullptr, "Listen beyond loopback, where anybody may send events"},
});

}  // namespace skimdex::cli
