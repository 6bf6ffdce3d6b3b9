#include "ingest/joins.h"

#include "base/report.h"
#include "base/text.h"
#include "ingest/friends.h"
#include "sources/sources.h"
#include "tasks/task_queue.h"

namespace skimdex::ingest {
namespace {

/// Returns the files that hold a join's tree, sorted.
std::vector<std::string> addresses_of_join(const tag_index::FriendRule& rule, const tag_index::Inventory& inventory,
                                           sources::Inputs& inputs) {
  if (rule.files.empty()) {
    std::set<std::string> all(inputs.addresses.begin(), inputs.addresses.end());
    inventory.for_each_file([&](std::uint64_t, const tag_index::FileRecord& file) { all.insert(file.source.address); });
    return {all.begin(), all.end()};
  }
  sources::Inputs listed = sources::expand_inputs({rule.files});
  if (!listed.failures.empty()) {
    fail(listed.has_unreachable ? ErrorCode::kUnreachable : ErrorCode::kBadRequest, "the join {}: {}: {}", rule.name,
         listed.failures[0].address, listed.failures[0].cause);
  }
  std::vector<std::string> others;
  std::ranges::set_difference(inputs.addresses, listed.addresses, std::back_inserter(others));
  if (!others.empty()) inputs.addresses = std::move(others);
  return std::move(listed.addresses);
}

/// Returns the name of a column that differs between the two lists, whatever their order, or an empty text.
std::string differing_column(const std::vector<ColumnInfo>& first, const std::vector<ColumnInfo>& second) {
  if (first == second) return {};
  for (const auto& [some, others] : {std::tie(first, second), std::tie(second, first)}) {
    for (const ColumnInfo& column : some) {
      if (std::ranges::count(others, column) == 0) return column.name;
    }
  }
  return {};
}

class JoinFinder {
 public:
  /// `known` is the join as the dataset has it, or null.
  JoinFinder(const tag_index::FriendRule& rule, const tag_index::Join* known, const std::string& dataset)
      : join_{rule}, known_(known) {
    if (known == nullptr || known->rule.tree != rule.tree) return;
    const std::vector<SourceRef> sources = known->sources_in(dataset);
    for (std::size_t i = 0; i < sources.size(); ++i) {
      if (sources::state_of(sources[i]) == sources::SourceState::kUnchanged)
        unchanged_[sources[i].address] = &known->files[i];
    }
  }

  tag_index::Join find(const std::vector<std::string>& addresses, const std::string& checksums_dataset,
                       tasks::WorkerPool& workers) && {
    std::vector<std::string> causes;
    tasks::TaskQueue queue(workers);
    for (const std::string& address : addresses) {
      if (const auto known = unchanged_.find(address); known != unchanged_.end()) {
        add(*known->second, known_->columns, known_->has_blank_entries);
        continue;
      }
      queue.submit(tasks::JoinedFileTask{address, join_.rule.tree, checksums_dataset}, address,
                   [&](tasks::Reply&& reply) {
                     const auto& described = std::get<tasks::JoinedFileReply>(reply);
                     described.failure.empty() ? add(described.file, described.columns, described.has_blank_entries)
                                               : causes.push_back(address + ": " + described.failure);
                     report_progress(workers.run_options(), "joining", join_.files.size(), addresses.size());
                   });
    }
    queue.finish();
    // An input that cannot be read is reported by itself, and one without the tree has none of its entries.
    if (!causes.empty() && (!join_.rule.files.empty() || join_.files.empty()))
      fail(ErrorCode::kBadRequest, "the join {}: {}", join_.rule.name, causes[0]);
    for (const char* own : {tag_index::Join::kFoundColumn, tag_index::Join::kEntryColumn}) {
      if (std::ranges::count(join_.columns, own, &ColumnInfo::name) > 0)
        fail(ErrorCode::kUnsupported, "the join {} has a branch {}, and skimdex needs that name", join_.rule.name, own);
    }
    std::ranges::sort(join_.files, {}, [](const tag_index::JoinedFile& file) { return file.source.address; });
    return std::move(join_);
  }

 private:
  void add(const tag_index::JoinedFile& file, const std::vector<ColumnInfo>& columns, bool has_blank_entries) {
    join_.files.push_back(file);
    // An empty tree may be a job's leftover, with no branches.
    if (file.entries == 0 && join_.files.size() > 1) return;
    if (model_.empty()) {
      join_.columns = columns;
      join_.has_blank_entries = has_blank_entries;
      if (file.entries > 0) model_ = file.source.address;
    }
    const std::string column = has_blank_entries != join_.has_blank_entries ? tag_index::Join::kFoundColumn
                                                                            : differing_column(join_.columns, columns);
    if (column.empty()) return;
    fail(ErrorCode::kUnsupported,
         "the files of the join {} must have the same branches, and {} differs between {} and {}", join_.rule.name,
         column, model_, file.source.address);
  }

  tag_index::Join join_;
  /// The file that the columns are taken from.
  std::string model_;
  const tag_index::Join* known_;
  std::map<std::string, const tag_index::JoinedFile*> unchanged_;
};

}  // namespace

std::vector<tag_index::Join> find_joins(const std::string& dataset, bool records_checksums,
                                        const tag_index::Inventory& inventory, const std::vector<std::string>& given,
                                        sources::Inputs& inputs, tasks::WorkerPool& workers) {
  const std::vector<tag_index::Join>& known = inventory.settings.joins;
  std::vector<tag_index::FriendRule> rules;
  std::ranges::transform(known, std::back_inserter(rules), &tag_index::Join::rule);
  change_rules(given, rules, "join");
  std::vector<tag_index::Join> joins;
  for (const tag_index::FriendRule& rule : rules) {
    const auto old =
        std::ranges::find_if(known, [&](const tag_index::Join& join) { return join.rule.name == rule.name; });
    joins.push_back(JoinFinder(rule, old == known.end() ? nullptr : &*old, dataset)
                        .find(addresses_of_join(rule, inventory, inputs), records_checksums ? dataset : "", workers));
  }
  return joins;
}

}  // namespace skimdex::ingest
