// What an address means, and what a reader must be told before any answer.
#include <charconv>

#include "base/report.h"
#include "base/text.h"
#include "dataset/dataset_state.h"
#include "dataset/index_files.h"
#include "dataset/inputs.h"

namespace skimdex {
namespace {

namespace fs = std::filesystem;

/// Looking at more files would take longer than the answers do.
constexpr std::uint64_t kMostFilesChecked = 1000;

/// Takes "@N" off the end of `name`.
std::optional<std::uint64_t> take_version(std::string& name) {
  const std::size_t at = name.rfind('@');
  std::error_code ignored;
  if (at == std::string::npos || at == 0 || fs::exists(name, ignored)) return std::nullopt;
  std::uint64_t version = 0;
  const auto [end, error] = std::from_chars(name.data() + at + 1, name.data() + name.size(), version);
  if (error != std::errc() || end != name.data() + name.size()) return std::nullopt;
  name.resize(at);
  return version;
}

void notify_gaps(const Dataset::State& state, const RunOptions& run) {
  if (!run.on_notice) return;
  const Manifest& manifest = state.snapshot->manifest();
  if (!manifest.failures.empty()) {
    std::vector<std::string> causes;
    causes.reserve(manifest.failures.size());
    for (const Failure& failure : manifest.failures)
      causes.push_back(fmt::format("{} ({})", failure.address, failure.cause));
    notify(run, "warning: {} is incomplete; it lacks {}", state.name,
           join_some(causes, state.scratch ? causes.size() : 3));
  }
  if (manifest.files > kMostFilesChecked) return;
  std::vector<std::string> changed;
  for (std::uint64_t number = 0; number < manifest.file_numbers; ++number) {
    state.snapshot->file(number).for_each_source([&](const SourceRef& source, const std::string&) {
      if (!is_unchanged(source)) changed.push_back(source.address);
    });
  }
  if (changed.empty()) return;
  notify(run,
         "warning: changed or gone since indexing: {}. Tags describe what was indexed; `skimdex index {}` renews them",
         join_some(changed, 3), shell_quoted(state.name));
}

void index_for_one_use(Dataset::State& state, const OpenOptions& options, const RunOptions& run) {
  std::error_code ignored;
  if (state.name.ends_with(".skx") || fs::is_directory(fs::path(state.name) / "segments", ignored)) {
    fail(ErrorCode::kBadRequest, "there is no dataset {}; make it with `skimdex index {} FILE...`", state.name,
         shell_quoted(state.name));
  }
  if (!state.name.starts_with('@') && !has_wildcard(state.name) && !fs::exists(state.name, ignored)) {
    fail(ErrorCode::kBadRequest, "there is no dataset or file {}", state.name);
  }
  const std::shared_ptr<Store> store = open_store(state.scratch.emplace(fs::temp_directory_path()).path());
  const WorkerLease workers(state, run);
  const IndexOptions ids_alone{.tree = options.tree, .tags = {std::string(kNoTags)}, .profile = options.profile};
  state.snapshot.emplace(store, index_files(store, {state.name}, ids_alone, *workers).version);
}

}  // namespace

Dataset Dataset::open(const std::string& address, const OpenOptions& options, const RunOptions& run) {
  auto state = std::make_shared<State>();
  state->name = address;
  const std::optional<std::uint64_t> version = take_version(state->name);
  const std::shared_ptr<Store> store = open_store(state->name);
  if (const std::uint64_t latest = latest_version(*store); latest > 0) {
    if (version == 0 || version > latest)
      fail(ErrorCode::kBadRequest, "{} has the versions 1 to {}", state->name, latest);
    const std::string& tree = state->snapshot.emplace(store, version).manifest().settings.tree;
    if (!options.tree.empty() && options.tree != tree)
      fail(ErrorCode::kBadRequest, "{} holds the tree {}", state->name, tree);
    if (!options.profile.empty()) {
      fail(ErrorCode::kBadRequest, "{} has its profile already; `skimdex index --profile` changes it", state->name);
    }
  } else if (version) {
    fail(ErrorCode::kBadRequest, "there is no dataset {}", state->name);
  } else {
    index_for_one_use(*state, options, run);
  }
  notify_gaps(*state, run);
  return Dataset(std::move(state));
}

}  // namespace skimdex
