// What an address means, and what a reader must be told before any answer.
#include <random>

#include "base/report.h"
#include "base/text.h"
#include "base/waiting.h"
#include "client/client.h"
#include "execute/open_dataset.h"
#include "execute/remote.h"
#include "ingest/index_files.h"
#include "sources/inputs.h"
#include "sources/source_check.h"
#include "tasks/parallel.h"

namespace skimdex {
namespace {

namespace fs = std::filesystem;

/// Looking at more files would take longer than the answers do.
constexpr std::uint64_t kMaxFilesChecked = 1000;

/// The numbers of all files, or of as many as are looked at. Those start at another one each time.
std::vector<std::uint64_t> sample_of_files(const Manifest& manifest) {
  const std::uint64_t count = manifest.files <= kMaxFilesChecked ? manifest.file_numbers : kMaxFilesChecked;
  const std::uint64_t first = count < manifest.file_numbers ? std::random_device()() : 0;
  std::vector<std::uint64_t> numbers(count);
  for (std::uint64_t i = 0; i < count; ++i) numbers[i] = (first + i) % manifest.file_numbers;
  return numbers;
}

void notify_of_touched(const SourceCheck& check, const std::string& dataset, const RunOptions& run) {
  if (check.partly_verified() == 0) return;
  notify(run,
         "touched since indexing, as by chmod, and verified only by their start: {}. `skimdex index {}` verifies them "
         "whole",
         counted(check.partly_verified(), "file"), shell_quoted(dataset));
}

/// Null if there is no dataset of that name.
std::shared_ptr<const Snapshot> open_stored(const std::string& name, std::optional<std::uint64_t> version,
                                            const RunOptions& run) {
  if (is_remote(name) && (!is_s3(name) || name.ends_with(".root"))) return nullptr;
  const std::shared_ptr<Store> store = open_store(name, run.cache);
  const std::uint64_t latest = latest_version(*store);
  if (latest == 0 && version) fail(ErrorCode::kBadRequest, "there is no dataset {}", name);
  if (version == 0 || version > latest) fail(ErrorCode::kBadRequest, "{} has the versions 1 to {}", name, latest);
  return latest == 0 ? nullptr : std::make_shared<const Snapshot>(store, version);
}

void index_for_one_use(Dataset::State& state, const OpenOptions& options, RunOptions run) {
  std::error_code ignored;
  if (state.name.ends_with(".skx") || fs::is_directory(fs::path(state.name) / "segments", ignored)) {
    fail(ErrorCode::kBadRequest, "there is no dataset {}; make it with `skimdex index {} FILE...`", state.name,
         shell_quoted(state.name));
  }
  if (!state.name.starts_with('@') && !has_wildcard(state.name) && !is_remote(address_of(state.name)) &&
      !fs::exists(state.name, ignored)) {
    fail(ErrorCode::kBadRequest, "there is no dataset or file {}", state.name);
  }
  const std::shared_ptr<Store> store = open_store(state.scratch.emplace(fs::temp_directory_path()).path());
  run.scheduler.clear();
  WorkerPool workers(run, &state.resources->workers);
  const IndexOptions ids_alone{.tree = options.tree, .tags = {std::string(kNoTags)}, .profile = options.profile};
  state.snapshot = std::make_shared<const Snapshot>(
      store, index_files(store, {state.name}, ids_alone, workers, IndexUse::kTemporary).version);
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

std::vector<std::uint64_t> Dataset::State::notify_gaps(const RunOptions& run) const {
  if (!run.on_notice || remote) return {};
  const Manifest& manifest = snapshot->manifest();
  if (!manifest.failures.empty()) {
    std::vector<std::string> causes;
    causes.reserve(manifest.failures.size());
    for (const Failure& failure : manifest.failures)
      causes.push_back(fmt::format("{} ({})", failure.address, failure.cause));
    notify(run, "warning: {} is incomplete; it lacks {}", name, join_some(causes, scratch ? causes.size() : 3));
  }
  return notify_changed(sample_of_files(manifest), run);
}

std::vector<std::uint64_t> Dataset::State::notify_changed(const std::vector<std::uint64_t>& numbers,
                                                          const RunOptions& run) const {
  SourceCheck check(SourceCheck::kQuickBytes);
  std::vector<std::uint64_t> changed;
  std::vector<std::string> addresses;
  for (const std::uint64_t number : numbers) {
    snapshot->file(number).for_each_source([&](const SourceRef& source) {
      // Asking servers would take longer than the answers do. Whatever reads a file checks it.
      if (is_on_server(source.address) || check.state_of(source) == SourceState::kUnchanged) return;
      changed.push_back(number);
      addresses.push_back(source.address);
    });
  }
  if (!changed.empty()) {
    notify(
        run,
        "warning: changed or gone since indexing: {}. Tags describe what was indexed; `skimdex index {}` renews them",
        join_some(addresses, 3), shell_quoted(name));
  }
  notify_of_touched(check, name, run);
  std::ranges::sort(changed);
  return changed;
}

void Dataset::State::require_unchanged(const std::vector<std::uint64_t>& numbers, const RunOptions& run) const {
  if (remote) {
    std::ignore = remote->ask(VerifyCall{numbers}, run);
    return;
  }
  SourceCheck check;
  std::vector<const FileRecord*> on_servers;
  for (const std::uint64_t number : numbers) {
    const FileRecord& file = snapshot->file(number);
    is_on_server(file.source.address) ? on_servers.push_back(&file) : check.require_unchanged(file);
  }
  notify_of_touched(check, name, run);
  parallel_for_each_remote(on_servers.size(), run,
                           [&](std::size_t i) { SourceCheck().require_unchanged(*on_servers[i]); });
}

Dataset Dataset::open(const std::string& address, const OpenOptions& options, const RunOptions& run) {
  const ScopedWaitCallback cancellable(run);
  auto state = std::make_shared<State>();
  state->name = address;
  const std::optional<std::uint64_t> version = take_version(state->name);
  if (is_url(address) && !is_url_of_file(address)) {
    if (version == 0) fail(ErrorCode::kBadRequest, "versions count from 1");
    try {
      open_remote(*state, Remote::at(state->name, version.value_or(0)), nullptr, run);
    } catch (const ForeignServer&) {
      // A file on the web may have any name.
      if (!is_remote_root_file(address)) throw;
      state->name = address;
    }
  } else {
    state->snapshot = open_stored(state->name, version, run);
  }
  if (!state->snapshot) {
    index_for_one_use(*state, options, run);
  } else if (const std::string& tree = state->snapshot->manifest().settings.tree;
             !options.tree.empty() && options.tree != tree) {
    fail(ErrorCode::kBadRequest, "{} holds the tree {}", state->name, tree);
  } else if (!options.profile.empty()) {
    fail(ErrorCode::kBadRequest, "{} has its profile already; `skimdex index --profile` changes it", state->name);
  }
  state->files_told_of = state->notify_gaps(run);
  return Dataset(std::move(state));
}

}  // namespace skimdex
