#include "ingest/index_plan.h"

#include "base/report.h"
#include "base/text.h"
#include "ingest/choose_settings.h"
#include "ingest/joins.h"
#include "net/address.h"
#include "sources/sources.h"
#include "tasks/parallel.h"

namespace skimdex::ingest {
namespace {

/// In a dataset of more files, a command that names its inputs leaves the others alone. Looking at all of them would
/// take longer than adding a few.
constexpr std::uint64_t kMaxFilesAlwaysReviewed = 10'000;
constexpr std::size_t kFilesReviewedAtOnce = 4096;

/// A file counts as changed if one of its friends is changed or gone.
std::vector<sources::SourceState> states_of(const std::vector<tag_index::FileRecord>& files, const RunOptions& run) {
  std::vector<sources::SourceState> states(files.size());
  const auto look = [&](std::size_t i) {
    files[i].for_each_source([&](const SourceRef& source) {
      if (states[i] != sources::SourceState::kUnchanged) return;
      states[i] = sources::state_of(source);
      if (states[i] == sources::SourceState::kGone && source.address != files[i].source.address)
        states[i] = sources::SourceState::kChanged;
    });
  };
  const auto address_of = [&](std::size_t i) -> const std::string& { return files[i].source.address; };
  tasks::for_each_source(files.size(), address_of, run, look);
  return states;
}

/// Returns whether a record of format 1 leaves out trees or objects that skims could carry, or a local source has no
/// checksums, as in that format or after relocation from a server.
bool is_incomplete(const tag_index::FileRecord& file) {
  bool lacks =
      !file.others.empty() && file.others[0] != tag_index::ContentNotes::kUnlisted && file.contents.reasons.empty();
  file.for_each_source([&](const SourceRef& source) {
    lacks |= !net::is_on_server(source.address) && (source.content.empty() || source.checksums.object.empty());
  });
  return lacks;
}

/// Visits those of the dataset's files that a command may have to read again.
void for_each_to_review(const tag_index::Inventory& inventory, const sources::Inputs& inputs, bool applies_to_all,
                        const IndexPlan& plan, const tag_index::Inventory::FileVisitor& visitor) {
  const tag_index::Settings& settings = plan.update.settings;
  if (applies_to_all || inventory.file_numbers() <= kMaxFilesAlwaysReviewed || !settings.friends.empty() ||
      !inventory.settings.friends.empty())
    return inventory.for_each_file(visitor);
  const std::uint64_t wanted = settings.indexing_checksum();
  inventory.base()->for_each_file(
      [&](std::uint64_t number, const tag_index::FileRecord& file, EntryRange) { visitor(number, file); },
      tag_index::kEverything, [&](const tag_index::Summary& below) { return below.settings != wanted; });
  for (const std::string& address : inputs.addresses) {
    const std::optional<std::uint64_t> number = inventory.find(address);
    if (!number) continue;
    if (const tag_index::FileRecord file = inventory.file(*number); file.settings == wanted) visitor(*number, file);
  }
}

/// Returns the files to read. Those with incomplete records are included if they are inputs, or with `applies_to_all`.
std::vector<std::string> files_to_read(const tag_index::Inventory& inventory, const sources::Inputs& inputs,
                                       bool applies_to_all, const IndexPlan& plan, const RunOptions& run) {
  std::set<std::string> to_read(inputs.addresses.begin(), inputs.addresses.end());
  for (const tag_index::Failure& failure : plan.pairing.failures) to_read.erase(failure.address);
  const std::uint64_t wanted = plan.update.settings.indexing_checksum();
  std::vector<std::string> gone;
  std::vector<std::string> unreachable;
  const auto review = [&](const tag_index::FileRecord& file, sources::SourceState state) {
    const std::string& address = file.source.address;
    const bool is_as_wanted = file.settings == wanted && has_friends(file, plan.pairing.of(address));
    if (state == sources::SourceState::kUnreachable) unreachable.push_back(address);
    const bool needs_completing = is_incomplete(file) && (applies_to_all || to_read.contains(address));
    const bool is_complete = state == sources::SourceState::kUnchanged && !needs_completing;
    if (is_as_wanted && (is_complete || state == sources::SourceState::kUnreachable)) {
      to_read.erase(address);
    } else if (!is_as_wanted || state != sources::SourceState::kGone) {
      to_read.insert(address);
    } else if (!to_read.contains(address)) {
      gone.push_back(address);
    }
  };
  std::vector<tag_index::FileRecord> some;
  const auto review_some = [&] {
    for (std::size_t i = 0; const sources::SourceState state : states_of(some, run)) review(some[i++], state);
    some.clear();
  };
  for_each_to_review(inventory, inputs, applies_to_all, plan, [&](std::uint64_t, const tag_index::FileRecord& file) {
    some.push_back(file);
    if (some.size() == kFilesReviewedAtOnce) review_some();
  });
  review_some();
  if (!unreachable.empty())
    notify(run, "warning: these cannot be reached, and stay in the dataset as they were indexed: {}",
           join_some(unreachable));
  if (!gone.empty() && to_read.empty()) {
    notify(run,
           "warning: indexed files are gone, and stay in the dataset until `skimdex relocate` or `skimdex remove`: {}",
           join_some(gone));
  }
  return {to_read.begin(), to_read.end()};
}

std::map<std::string, Labels> label_changes(const tag_index::Inventory& inventory, const sources::Inputs& inputs,
                                            const Labels& given, bool applies_to_all) {
  std::map<std::string, Labels> changes;
  for (const auto& [address, failure] : inventory.failures) {
    if (failure.labels.empty()) continue;
    changes[address] = failure.labels;
    // The failed address may be a glob or a folder that matched no file at the time.
    for (const std::string& found : sources::expand_inputs({address}).addresses) {
      if (std::ranges::binary_search(inputs.addresses, found)) changes[found] = failure.labels;
    }
  }
  const auto give = [&](const std::string& address) {
    for (const auto& [name, value] : given) changes[address][name] = value;
  };
  std::ranges::for_each(inputs.addresses, give);
  std::ranges::for_each(inputs.failures, give, &tag_index::Failure::address);
  if (applies_to_all && !given.empty())
    inventory.for_each_file([&](std::uint64_t, const tag_index::FileRecord& file) { give(file.source.address); });
  return changes;
}

void notify_of(const sources::Inputs& inputs, const RunOptions& run) {
  if (!inputs.repeated.empty()) notify(run, "named more than once, and indexed once: {}", join_some(inputs.repeated));
  if (inputs.non_root_files.empty()) return;
  notify(run, "skipped {} that {}: {}{}", counted(inputs.non_root_count, "file"),
         inputs.non_root_count == 1 ? "is not a ROOT file" : "are not ROOT files", join_some(inputs.non_root_files),
         inputs.non_root_count > inputs.non_root_files.size() ? ", ..." : "");
}

}  // namespace

IndexPlan plan_index(const std::string& dataset, IndexUse use, const tag_index::Inventory& inventory,
                     const std::vector<std::string>& named, const IndexOptions& options, tasks::WorkerPool& workers) {
  const RunOptions& run = workers.run_options();
  const bool is_new = inventory.settings.tree.empty();
  std::vector<std::string> wanted = named;
  if (named.empty()) {
    if (is_new) fail(ErrorCode::kBadRequest, "{} holds no dataset yet; name the files to index", dataset);
    for (const auto& [address, failure] : inventory.failures) wanted.push_back(address);
  }
  sources::Inputs inputs = sources::expand_inputs(wanted);
  notify_of(inputs, run);
  if (is_new && inputs.addresses.empty()) {
    fail(inputs.has_unreachable ? ErrorCode::kUnreachable : ErrorCode::kBadRequest, "{}: {}",
         inputs.failures[0].address, inputs.failures[0].cause);
  }

  IndexPlan plan;
  plan.recovers = options.recover;
  std::vector<tag_index::Join> joins =
      find_joins(dataset, use == IndexUse::kPersistent, inventory, options.joins, inputs, workers);
  plan.pairing = pair_friends(inventory, options.friends, named.empty(), inputs, run);
  IndexUpdate& update = plan.update;
  update.old_settings = inventory.settings;
  update.settings = choose_settings(inventory, options, inputs.addresses, plan.pairing, std::move(joins), workers);
  update.labels = label_changes(inventory, inputs, options.labels, named.empty());
  plan.to_read = files_to_read(inventory, inputs, named.empty(), plan, run);
  for (const auto* tried : {&inputs.addresses, &inputs.patterns, &plan.to_read}) {
    update.tried.insert(update.tried.end(), tried->begin(), tried->end());
  }
  for (const std::string& address : plan.to_read) {
    if (const std::optional<std::uint64_t> number = inventory.find(address))
      update.known.emplace(address, inventory.file(*number).source.identity);
  }
  for (const auto* failures : {&inputs.failures, &plan.pairing.failures}) {
    for (const tag_index::Failure& failure : *failures) update.failures[failure.address] = failure.cause;
  }
  return plan;
}

}  // namespace skimdex::ingest
