#include "execute/open_dataset.h"

#include <random>

#include "base/library.h"
#include "base/report.h"
#include "base/text.h"
#include "execute/remote.h"
#include "net/address.h"
#include "sources/plugin_trust.h"
#include "sources/source_check.h"
#include "sources/sources.h"
#include "tasks/parallel.h"

namespace skimdex::execute {
namespace {

namespace fs = std::filesystem;

/// Looking at more files would take longer than the answers do.
constexpr std::uint64_t kMaxFilesChecked = 1000;

/// The records of a dataset in S3 take long to fetch too.
constexpr std::uint64_t kFilesCheckedInS3 = 100;

/// Returns the numbers of all files, or of as many as are checked, starting at a random one.
EntryRanges sample_of_files(const tag_index::Snapshot& snapshot) {
  const tag_index::Manifest& manifest = snapshot.manifest();
  if (manifest.files <= kMaxFilesChecked) return {tag_index::kEverything};
  const std::uint64_t first = std::random_device()() % manifest.file_numbers;
  const std::uint64_t end = first + (net::is_s3(snapshot.store().address()) ? kFilesCheckedInS3 : kMaxFilesChecked);
  return {{0, end - std::min(end, manifest.file_numbers)}, {first, end}};
}

void notify_of_touched(const sources::SourceCheck& check, const std::string& dataset, const RunOptions& run) {
  if (check.partly_verified() == 0) return;
  notify(run,
         "touched since indexing, as by chmod, and verified only by their start: {}. `skimdex index {}` verifies them "
         "whole",
         counted(check.partly_verified(), "file"), shell_quoted(dataset));
}

void warn_of_addresses(const std::vector<std::string>& changed, const std::string& dataset, const RunOptions& run) {
  if (changed.empty()) return;
  notify(run,
         "warning: changed or gone since indexing: {}. Tags describe what was indexed; `skimdex index {}` renews them",
         join_some(changed, 3), shell_quoted(dataset));
}

void warn_of_changed_joins(const tag_index::Snapshot& snapshot, const std::string& dataset, const RunOptions& run) {
  sources::SourceCheck check(sources::SourceCheck::kQuickBytes);
  std::vector<std::string> changed;
  std::vector<SourceRef> joined = snapshot.joined_sources();
  joined.resize(std::min(joined.size(), kMaxFilesChecked));
  for (const SourceRef& source : joined) {
    if (!net::is_on_server(source.address) && check.state_of(source) != sources::SourceState::kUnchanged)
      changed.push_back(source.address);
  }
  warn_of_addresses(changed, dataset, run);
}

PluginDescription describe(const tag_index::Plugin& plugin, bool is_served) {
  PluginDescription description{plugin.path};
  if (is_served) return description;
  try {
    if (!net::is_remote(plugin.path) && sources::find_stamp(plugin.path))
      description.sha256 = sources::sha256_of(read_file(plugin.path));
  } catch (const Error&) {
    description.sha256.clear();
  }
  description.is_trusted = std::ranges::count(sources::trusted_digests(), description.sha256) > 0;
  return description;
}

}  // namespace

std::optional<std::uint64_t> take_version(std::string& name) {
  const std::size_t at = name.rfind('@');
  std::error_code ignored;
  if (at == std::string::npos || at == 0 || fs::exists(name, ignored)) return std::nullopt;
  const auto version = number_in<std::uint64_t>(std::string_view(name).substr(at + 1));
  if (version) name.resize(at);
  return version;
}

std::vector<std::uint64_t> OpenDataset::warn_of_gaps(const RunOptions& run) const {
  if (!run.on_notice || remote) return {};
  const tag_index::Manifest& manifest = snapshot->manifest();
  if (!manifest.failures.empty()) {
    std::vector<std::string> causes;
    causes.reserve(manifest.failures.size());
    for (const tag_index::Failure& failure : manifest.failures)
      causes.push_back(fmt::format("{} ({})", failure.address, failure.cause));
    notify(run, "warning: {} is incomplete; it lacks {}", name, join_some(causes, bare_files ? causes.size() : 3));
  }
  warn_of_changed_joins(*snapshot, name, run);
  return warn_of_changed(sample_of_files(*snapshot), run);
}

std::vector<std::uint64_t> OpenDataset::warn_of_changed(const EntryRanges& numbers, const RunOptions& run) const {
  sources::SourceCheck check(sources::SourceCheck::kQuickBytes);
  std::vector<std::uint64_t> changed;
  std::vector<std::string> addresses;
  const auto look_at = [&](std::uint64_t number, const tag_index::FileRecord& file, EntryRange) {
    file.for_each_source([&](const SourceRef& source) {
      // Asking servers would take longer than the answers do. Whatever reads a file checks it.
      if (net::is_on_server(source.address) || check.state_of(source) == sources::SourceState::kUnchanged) return;
      changed.push_back(number);
      addresses.push_back(source.address);
    });
  };
  for (const EntryRange& range : numbers) snapshot->for_each_file(look_at, range);
  warn_of_addresses(addresses, name, run);
  notify_of_touched(check, name, run);
  std::ranges::sort(changed);
  return changed;
}

void OpenDataset::require_unchanged(const std::vector<std::uint64_t>& numbers, const RunOptions& run) const {
  if (remote) {
    std::ignore = remote->ask(VerifyCall{numbers}, run);
    return;
  }
  sources::SourceCheck check;
  std::vector<const tag_index::FileRecord*> on_servers;
  for (const std::uint64_t number : numbers) {
    const tag_index::FileRecord& file = snapshot->file(number);
    net::is_on_server(file.source.address) ? on_servers.push_back(&file) : check.require_unchanged(file);
  }
  for (const SourceRef& source : snapshot->joined_sources()) {
    if (check.state_of(source) != sources::SourceState::kUnchanged) sources::fail_changed(source);
  }
  notify_of_touched(check, name, run);
  tasks::parallel_for_each_remote(on_servers.size(), run,
                                  [&](std::size_t i) { sources::SourceCheck().require_unchanged(*on_servers[i]); });
}

OpenDataset OpenDataset::with_language(const expr::RequestLanguage& language) const {
  OpenDataset defined = *this;
  if (!language.is_empty()) defined.snapshot = std::make_shared<const tag_index::Snapshot>(*snapshot, language);
  return defined;
}

OpenDataset OpenDataset::with_ids(const RunOptions& run) const {
  if (!bare_files) return *this;
  RunOptions here = run;
  here.scheduler.clear();
  tasks::WorkerPool workers(std::move(here), &resources->workers, before_workers);
  cache::Cache cache(run, resources->pieces);
  OpenDataset indexed = *this;
  indexed.snapshot = bare_files->with_ids(workers, cache);
  return indexed.with_language(snapshot->added_language());
}

std::vector<PluginDescription> OpenDataset::plugins() const {
  std::vector<PluginDescription> all;
  for (const tag_index::Plugin& plugin : snapshot->manifest().settings.profile.plugins)
    all.push_back(describe(plugin, remote != nullptr));
  return all;
}

}  // namespace skimdex::execute
