// Opens an address, which may name a stored dataset, a served one, or ROOT files to read directly.
#include "analysis/language.h"
#include "base/text.h"
#include "base/waiting.h"
#include "client/client.h"
#include "dataset/access.h"
#include "execute/remote.h"
#include "sources/inputs.h"

namespace skimdex {
namespace {

namespace fs = std::filesystem;

/// Returns null if there is no dataset of that name.
std::shared_ptr<const tag_index::Snapshot> open_stored(const std::string& name, std::optional<std::uint64_t> version,
                                                       const RunOptions& run) {
  if (net::is_remote(name) && (!net::is_s3(name) || name.ends_with(".root"))) return nullptr;
  const std::shared_ptr<storage::Store> store = storage::open_store(name, run.cache);
  const std::uint64_t latest = tag_index::latest_version(*store);
  if (latest == 0 && version) fail(ErrorCode::kBadRequest, "there is no dataset {}", name);
  if (version == 0 || version > latest) fail(ErrorCode::kBadRequest, "{} has the versions 1 to {}", name, latest);
  return latest == 0 ? nullptr : std::make_shared<const tag_index::Snapshot>(store, version);
}

void open_bare_files(execute::OpenDataset& dataset, const OpenOptions& options, RunOptions run) {
  std::error_code ignored;
  if (dataset.name.ends_with(".skx") || fs::is_directory(fs::path(dataset.name) / "segments", ignored)) {
    fail(ErrorCode::kBadRequest, "there is no dataset {}; make it with `skimdex index {} FILE...`", dataset.name,
         shell_quoted(dataset.name));
  }
  if (!dataset.name.starts_with('@') && !sources::has_wildcard(dataset.name) &&
      !net::is_remote(sources::address_of(dataset.name)) && !fs::exists(dataset.name, ignored)) {
    fail(ErrorCode::kBadRequest, "there is no dataset or file {}", dataset.name);
  }
  run.scheduler.clear();
  cache::Cache cache(run, dataset.resources->pieces);
  tasks::WorkerPool workers(run, &dataset.resources->workers);
  const IndexOptions no_tags{.tree = options.tree,
                             .tags = {std::string(tag_index::kNoTags)},
                             .profile = options.profile,
                             .recover = options.recover};
  dataset.bare_files = std::make_shared<ingest::BareFiles>(dataset.name, no_tags, workers, cache);
  dataset.snapshot = dataset.bare_files->snapshot();
}

}  // namespace

Dataset Dataset::open(const std::string& address, const OpenOptions& options, const RunOptions& run) {
  const ScopedWaitCallback cancellable(run);
  const auto language =
      analysis::with_names_of(options.analysis, expr::RequestLanguage::parse(options.definitions, options.dialect));
  execute::OpenDataset dataset{address};
  const std::optional<std::uint64_t> version = execute::take_version(dataset.name);
  if (net::is_url(address) && !net::is_url_of_file(address)) {
    if (version == 0) fail(ErrorCode::kBadRequest, "versions count from 1");
    try {
      dataset = execute::open_remote(execute::Remote::at(dataset.name, version.value_or(0)), nullptr, run);
    } catch (const client::ForeignServer&) {
      // A file on the web may have any name.
      if (!sources::is_remote_root_file(address)) throw;
      dataset.name = address;
    }
  } else {
    dataset.snapshot = open_stored(dataset.name, version, run);
  }
  if (!dataset.snapshot) {
    open_bare_files(dataset, options, run);
  } else if (const std::string& tree = dataset.snapshot->manifest().settings.tree;
             !options.tree.empty() && options.tree != tree) {
    fail(ErrorCode::kBadRequest, "{} holds the tree {}", dataset.name, tree);
  } else if (!options.profile.empty()) {
    fail(ErrorCode::kBadRequest, "{} has its profile already; `skimdex index --profile` changes it", dataset.name);
  } else if (options.recover) {
    fail(ErrorCode::kBadRequest, "{} is a dataset; `skimdex index --recover` adds unfinished files to it",
         dataset.name);
  }
  dataset.files_warned_of = dataset.warn_of_gaps(run);
  return dataset::as_dataset(dataset.with_language(language));
}

}  // namespace skimdex
