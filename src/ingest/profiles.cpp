#include "ingest/profiles.h"

#include <ranges>

#include "base/checksum.h"
#include "base/text.h"
#include "skimdex/description.h"
#include "skimdex/trust.h"
#include "sources/plugin_trust.h"
#include "sources/sources.h"
#include "tasks/task_queue.h"

namespace skimdex {
namespace {

namespace fs = std::filesystem;

constexpr std::uint64_t kMaxProfileBytes = 1 << 20;

bool is_yaml(const fs::path& path) {
  const std::string ending = lower_case(path.extension().native());
  return ending == ".yaml" || ending == ".yml";
}

ProfileFile profile_at(const fs::path& path) {
  if (find_stamp(path).value_or(FileStamp()).size_bytes > kMaxProfileBytes) {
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

std::vector<ProfileFile> known_profiles() {
  std::vector<ProfileFile> all;
  const char* folders = std::getenv("SKIMDEX_PROFILES");
  for (const auto& folder : std::views::split(std::string_view(folders != nullptr ? folders : ""), ':')) {
    if (!folder.empty()) add_profiles_in({folder.begin(), folder.end()}, all);
  }
  const std::vector<ProfileFile> built_in{
#include "built_in_profiles.inc"
  };
  all.insert(all.end(), built_in.begin(), built_in.end());
  return all;
}

std::vector<Profile> load_profiles(const std::string& chosen, WorkerPool& workers) {
  if (chosen == "none") return {Profile()};
  std::vector<ProfileFile> files = known_profiles();
  if (const auto named = std::ranges::find(files, chosen, &ProfileFile::name); named != files.end()) {
    std::rotate(files.begin(), named, named + 1);
  } else if (is_yaml(chosen) || chosen.find('/') != std::string::npos || find_stamp(chosen)) {
    files.insert(files.begin(), profile_at(chosen));
  } else if (!chosen.empty()) {
    std::vector<std::string> names;
    std::ranges::transform(files, std::back_inserter(names), &ProfileFile::name);
    fail(ErrorCode::kBadRequest, "there is no profile {}; give a file, none, or one of {}", chosen,
         join_some(names, 32));
  }
  ProfileTask task{.count = chosen.empty() ? files.size() : 1};
  for (ProfileFile& file : files) task.texts.push_back({file.name, file.path, std::move(file.yaml)});
  return std::get<ProfileReply>(run_task(workers, task, "the profile")).profiles;
}

void identify_plugins(Profile& profile, bool is_named_by_user) {
  for (Plugin& plugin : profile.plugins) {
    if (!find_stamp(plugin.path)) {
      fail(ErrorCode::kBadRequest, "the profile {} names the plug-in {}, which is not there", profile.name,
           plugin.path);
    }
    if (is_named_by_user || is_rebuild_by_user(plugin.path)) trust_library(plugin.path);
    const std::string bytes = read_file(plugin.path);
    require_trusted(plugin.path, sha256_of(bytes), trusted_digests());
    plugin.digest = digest(bytes);
  }
}

}  // namespace skimdex
