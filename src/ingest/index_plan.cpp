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
  std::vector<std::size_t> on_servers;
  for (std::size_t i = 0; i < files.size(); ++i)
    net::is_on_server(files[i].source.address) ? on_servers.push_back(i) : look(i);
  tasks::parallel_for_each_remote(on_servers.size(), run, [&](std::size_t i) { look(on_servers[i]); });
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

/// Returns the files to read. Those with incomplete records are included if they are inputs, or with `applies_to_all`.
std::vector<std::string> files_to_read(const tag_index::Inventory& inventory, const sources::Inputs& inputs,
                                       bool applies_to_all, const IndexPlan& plan, const RunOptions& run) {
  std::set<std::string> to_read(inputs.addresses.begin(), inputs.addresses.end());
  for (const tag_index::Failure& failure : plan.pairing.failures) to_read.erase(failure.address);
  const std::uint64_t wanted = plan.update.settings.indexing_checksum();
  std::vector<std::string> gone;
  std::vector<std::string> unreachable;
  const std::vector<sources::SourceState> states = states_of(inventory.files, run);
  for (std::size_t number = 0; number < states.size(); ++number) {
    const tag_index::FileRecord& file = inventory.files[number];
    const std::string& address = file.source.address;
    if (address.empty()) continue;
    const bool is_as_wanted = file.settings == wanted && has_friends(file, plan.pairing.of(address));
    if (states[number] == sources::SourceState::kUnreachable) unreachable.push_back(address);
    const bool needs_completing = is_incomplete(file) && (applies_to_all || to_read.contains(address));
    const bool is_complete = states[number] == sources::SourceState::kUnchanged && !needs_completing;
    if (is_as_wanted && (is_complete || states[number] == sources::SourceState::kUnreachable)) {
      to_read.erase(address);
    } else if (!is_as_wanted || states[number] != sources::SourceState::kGone) {
      to_read.insert(address);
    } else if (!to_read.contains(address)) {
      gone.push_back(address);
    }
  }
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
  for (const tag_index::FileRecord& file : inventory.files) {
    if (applies_to_all && !file.source.address.empty()) give(file.source.address);
  }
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
  for (const tag_index::FileRecord& file : inventory.files) {
    if (std::ranges::binary_search(plan.to_read, file.source.address))
      update.known.emplace(file.source.address, file.source.identity);
  }
  for (const auto* failures : {&inputs.failures, &plan.pairing.failures}) {
    for (const tag_index::Failure& failure : *failures) update.failures[failure.address] = failure.cause;
  }
  return plan;
}

}  // namespace skimdex::ingest
