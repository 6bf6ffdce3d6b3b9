#include "ingest/profiles.h"

#include <ranges>

#include "base/checksum.h"
#include "base/text.h"
#include "skimdex/description.h"
#include "skimdex/trust.h"
#include "sources/plugin_trust.h"
#include "sources/sources.h"
#include "tasks/task_queue.h"

namespace skimdex::ingest {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kMaxProfileBytes = 1 << 20;

bool is_yaml(const fs::path& path) {
  const std::string ending = lower_case(path.extension().native());
  return ending == ".yaml" || ending == ".yml";
}

ProfileFile profile_at(const fs::path& path) {
  if (sources::find_stamp(path).value_or(FileStamp()).size_bytes > kMaxProfileBytes) {
    fail(ErrorCode::kBadRequest, "the profile {} is larger than 1 MiB", path.native());
  }
  return {path.stem(), fs::absolute(path), read_named_file(path)};
}

void add_profiles_in(const std::string& folder, std::vector<ProfileFile>& all) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (const fs::path& path :
       fs::directory_iterator(folder, error) | std::views::transform(&fs::directory_entry::path)) {
    if (is_yaml(path) && !path.filename().native().starts_with('.')) paths.push_back(path);
  }
  if (error) fail(ErrorCode::kBadRequest, "SKIMDEX_PROFILES names the folder {}: {}", folder, error.message());
  std::ranges::sort(paths);
  std::ranges::transform(paths, std::back_inserter(all), profile_at);
}

}  // namespace

std::vector<tag_index::Profile> load_profiles(const std::string& chosen, tasks::WorkerPool& workers) {
  if (chosen == "none") return {tag_index::Profile()};
  std::vector<ProfileFile> files = known_profiles();
  if (const auto named = std::ranges::find(files, chosen, &ProfileFile::name); named != files.end()) {
    std::rotate(files.begin(), named, named + 1);
  } else if (is_yaml(chosen) || chosen.find('/') != std::string::npos || sources::find_stamp(chosen)) {
    files.insert(files.begin(), profile_at(chosen));
  } else if (!chosen.empty()) {
    std::vector<std::string> names;
    std::ranges::transform(files, std::back_inserter(names), &ProfileFile::name);
    fail(ErrorCode::kBadRequest, "there is no profile {}; give a file, none, or one of {}", chosen,
         join_some(names, 32));
  }
  tasks::ProfileTask task{.count = chosen.empty() ? files.size() : 1};
  for (ProfileFile& file : files) task.texts.push_back({file.name, file.path, std::move(file.yaml)});
  return std::get<tasks::ProfileReply>(tasks::run_task(workers, task, "the profile")).profiles;
}

void identify_plugins(tag_index::Profile& profile, bool is_named_by_user) {
  for (tag_index::Plugin& plugin : profile.plugins) {
    if (!sources::find_stamp(plugin.path)) {
      fail(ErrorCode::kBadRequest, "the profile {} names the plug-in {}, which is not there", profile.name,
           plugin.path);
    }
    if (is_named_by_user || sources::is_rebuild_by_user(plugin.path)) trust_library(plugin.path);
    const std::string bytes = read_file(plugin.path);
    sources::require_trusted(plugin.path, sources::sha256_of(bytes), sources::trusted_digests());
    plugin.digest = digest(bytes);
  }
}

}  // namespace skimdex::ingest

namespace skimdex {

std::vector<ProfileFile> known_profiles() {
  std::vector<ProfileFile> all;
  const char* folders = std::getenv("SKIMDEX_PROFILES");
  for (const auto& folder : std::views::split(std::string_view(folders != nullptr ? folders : ""), ':')) {
    if (!folder.empty()) ingest::add_profiles_in({folder.begin(), folder.end()}, all);
  }
  const std::vector<ProfileFile> built_in{
#include "built_in_profiles.inc"
  };
  all.insert(all.end(), built_in.begin(), built_in.end());
  return all;
}

}  // namespace skimdex
