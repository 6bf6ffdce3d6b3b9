#include <TBranch.h>
#include <TFile.h>
#include <TFriendElement.h>
#include <TKey.h>
#include <TTree.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "rootio/skim/basket_copier.h"
#include "rootio/skim/branch_writer.h"
#include "rootio/skim/computed_branches.h"
#include "rootio/skim/entry_conversion.h"
#include "rootio/skim/helper_threads.h"
#include "rootio/skim/join_messages.h"
#include "rootio/skim/joiner.h"
#include "rootio/skim/skeleton.h"

namespace skimdex::rootio {
namespace {

/// A cluster ends with the chunk that brings it to this size before compression.
constexpr std::size_t kClusterBytes = 48 << 20;
constexpr int kUsualTreeCompression = 101;

class TreeJoiner : public Joiner {
 public:
  TreeJoiner(const JoinerInputs& inputs, std::string path)
      : Joiner(inputs.heartbeat), output_(inputs.tree), path_(std::move(path)), feed_(inputs.feed) {
    for (const std::string& other : output_.friends) friends_.emplace_back(base_name(other), beside(other));
    for (const tasks::TreeModel& model : output_.models)
      inputs.models.read(model, [&](SourceFile& file) { read_model(model, file); });
    plan_.choose(output_.branches);
    check_computed_names();
  }

  [[nodiscard]] int compression() const override { return compression_; }

  [[nodiscard]] std::vector<cache::BranchNumbers> branches_to_fetch() const override {
    std::vector<cache::BranchNumbers> all;
    for (const TreePlan::Model& model : plan_.models()) {
      cache::BranchNumbers& numbers = all.emplace_back();
      for (std::uint32_t number = 0; number < model.plan_indices.size(); ++number) {
        if (plan_.branches()[model.plan_indices[number]].is_kept) numbers.push_back(number);
      }
    }
    return all;
  }

  void start(Destination& destination) override {
    destination_ = &destination;
    for (const auto& [classes, address] : model_classes_) destination.catalog.enter_source(classes, address);
    if (model_trees_.empty()) {
      const std::string name = base_name(path_);
      model_trees_.push_back(std::make_unique<TTree>(name.c_str(), name.c_str(), 0, nullptr));
    }
    if (destination.compression) compression_ = static_cast<int>(*destination.compression);
    skeleton_ = assemble_skeleton(plan_, std::move(model_trees_));
    if (is_renamed_) skeleton_.tree->SetName(base_name(path_).c_str());
    skeleton_.tree->SetDirectory(&destination.output.folder_of(path_));
    for (std::size_t place = 0; place < plan_.branches().size(); ++place) {
      const PlannedBranch& branch = plan_.branches()[place];
      writers_.emplace_back();
      if (branch.is_kept) {
        // uproot compresses as its file says, and leaves 0 in each branch.
        if (TBranch& own = *skeleton_.branches[place]; own.GetCompressionLevel() <= 0 || destination.compression)
          set_compression(own, compression_);
        writers_.back().emplace(*skeleton_.branches[place], destination.output, destination.catalog);
        if (branch.is_widened) {
          changes_.widened.push_back(
              fmt::format("{} to {}", branch.form.dotted_name, name_of(number_type(branch.form))));
        }
      } else if (branch.form.is_reference_table()) {
        note("its TBranchRef is left out, so a TRef leads to its object only once that branch has been read");
      }
    }
    last_suppliers_.resize(writers_.size());
    for (const ColumnForm& form : feed_.forms()) {
      TBranch& branch = add_computed_branch(form, *skeleton_.tree);
      set_compression(branch, compression_);
      writers_.emplace_back(std::in_place, branch, destination.output, destination.catalog);
      counters_.insert(form.counter);
    }
  }

  void finish(tasks::WriteReply& reply) override {
    end_cluster();
    for (auto& writer : writers_) {
      if (writer) writer->finish(entries_);
    }
    for (const auto& [alias, path] : friends_) name_friend(*skeleton_.tree, alias, path);
    take_root_error();
    const int written = skeleton_.tree->GetDirectory()->WriteTObject(skeleton_.tree.get(), base_name(path_).c_str());
    destination_->output.check();
    if (written <= 0) fail(ErrorCode::kFailed, "cannot write the tree {}: {}", path_, take_root_error());
    changes_.add_notices(output_.path, reply.notices);
    reply.notices.insert(reply.notices.end(), notices_.begin(), notices_.end());
    reply.bytes_read += bytes_read_;
  }

  void append_computed(const std::string& /*output_path*/, std::uint64_t entries) override {
    complete_entries(entries);
  }

 private:
  void note(std::string_view notice) { notices_.insert(fmt::format("{}: {}", output_.path, notice)); }

  /// Returns where another tree of the output is stored that has the same entries as this one.
  [[nodiscard]] std::string beside(const std::string& other) const {
    return output_.example_path.empty() ? other : path_in(folder_name(path_), base_name(other));
  }

  /// Keeps those friends of a model that lie in its own file, and that the output has in step.
  void keep_friends(const TTree& model) {
    if (model.GetListOfFriends() == nullptr) return;
    for (const auto* other : ROOT::Detail::TRangeStaticCast<TFriendElement>(*model.GetListOfFriends())) {
      const std::string path = beside(other->GetTreeName());
      if (*other->GetTitle() != '\0' || !any_glob_matches(output_.trees_in_step, path)) {
        if (output_.friends.empty()) note("its friends are left out; `skimdex index --friend` takes them along");
      } else if (std::ranges::count(friends_, path, &Friend::path) == 0) {
        friends_.emplace_back(other->GetName(), path);
      }
    }
  }

  void check_computed_names() const {
    std::set<std::string> names;
    for (const PlannedBranch& branch : plan_.branches()) {
      if (branch.is_kept) names.insert(branch.form.name);
    }
    require_new_names(feed_.forms(), names);
    for (const ColumnForm& form : feed_.forms()) {
      if (!form.counter.empty() && !names.contains(form.counter))
        fail(ErrorCode::kBadRequest, "{} needs its counter {}; do not leave that out", form.name, form.counter);
      names.insert(form.name);
    }
  }

  /// Registers the source whose entries come next. `objects` has its classes, or is null if no kept branch needs them.
  void enter_source(const std::string& address, const cache::RawChunk* objects) {
    if (addresses_.empty() || addresses_.back() != address) addresses_.push_back(address);
    destination_->catalog.enter_source(objects != nullptr ? objects->classes : "", address);
    if (objects != nullptr && !destination_->add_processes(objects->processes))
      note("different jobs wrote these files, so TRefs lead to objects of their own event but not into other files");
  }

  void copy_from(ChunkReader& source, const tasks::SkimPart& part) override {
    const std::size_t number = model_numbers_.at(part.tree.layout);
    const TreePlan::Model& model = plan_.models()[number];
    const cache::BranchNumbers wanted = branches_to_fetch()[number];
    TTree& tree = source.file().tree(part.tree.path);
    const std::vector<TBranch*> all = all_branches(tree);
    std::vector<TBranch*> branches;
    std::vector<BranchWriter*> writers;
    const auto is_kept = [](const PlannedBranch& branch) { return branch.is_kept; };
    bool needs_no_change = std::cmp_equal(wanted.size(), std::ranges::count_if(plan_.branches(), is_kept));
    for (const std::uint32_t own : wanted) {
      const std::uint64_t stored = stored_entries(*branches.emplace_back(all.at(own)));
      const BranchWriter& writer = *writers.emplace_back(&*writers_[model.plan_indices[own]]);
      needs_no_change &=
          plan_.branches()[model.plan_indices[own]].form == model.forms[own] &&
          (stored == 0 ? writer.entries() == 0 : stored == part.tree.entries && writer.entries() == entries_);
    }
    cache::RawChunk objects;
    source.describe_objects(branches, objects);
    enter_source(part.source.address, objects.classes.empty() ? nullptr : &objects);
    if (!needs_no_change || destination_->catalog.has_conflicts()) {
      return source.read({part.tree, part.frames[0].entries, wanted},
                         [&](const cache::RawChunk& chunk) { append_chunk(part, chunk); });
    }
    end_cluster();
    BasketCopier copier(source, tree, branches, writers);
    for (const EntryRange& range : part.frames[0].entries) {
      copier.copy(range, [&](std::uint64_t entries) {
        complete_entries(entries);
        end_cluster();
      });
    }
    bytes_read_ += copier.bytes_copied();
  }

  void append_chunk(const tasks::SkimPart& part, const cache::RawChunk& chunk) override {
    const TreePlan::Model& model = plan_.models()[model_numbers_.at(part.tree.layout)];
    // A chunk from the cache may have more branches than the output, and describe classes for those.
    const bool has_objects = std::ranges::any_of(chunk.columns, [&](const cache::RawColumn& column) {
      return writers_[model.plan_indices.at(column.branch)] && !model.forms[column.branch].is_leaf_list();
    });
    enter_source(part.source.address, has_objects ? &chunk : nullptr);

    std::vector<const cache::RawColumn*> columns(plan_.branches().size());
    for (const cache::RawColumn& column : chunk.columns) columns[model.plan_indices.at(column.branch)] = &column;
    const auto entries = static_cast<std::uint32_t>(count_entries(chunk.entries));
    for (std::size_t place = 0; place < columns.size(); ++place) {
      if (!writers_[place]) continue;
      heartbeat_();
      const BranchForm& form = plan_.branches()[place].form;
      const cache::RawColumn* column = columns[place];
      if (column == nullptr) {
        if (std::ranges::count(model.plan_indices, place) > 0)
          fail(ErrorCode::kDamaged, "fetched events lack the branch {}", form.dotted_name);
        put(place, blanks_for(place, entries, model, columns));
        continue;
      }
      const BranchForm& stored = model.forms[column->branch];
      if (plan_.branches()[place].is_widened && number_type(stored) != number_type(form)) {
        put(place, widen(*column, stored, number_type(form)));
      } else {
        if (!form.is_leaf_list()) destination_->catalog.require_consistent(form.held_class, form.dotted_name);
        put(place, *column);
      }
    }
    complete_entries(entries);
  }

  /// Adds the computed columns of the entries that have just been appended.
  void complete_entries(std::uint64_t entries) {
    feed_.take(entries, [&](std::size_t column, const ColumnSlice& slice) {
      heartbeat_();
      const ColumnForm& form = feed_.forms()[column];
      const cache::RawColumn raw = raw_entries_of(form, slice, counters_.contains(form.name));
      writers_[plan_.branches().size() + column]->append(raw);
      cluster_bytes_ += raw.bytes.size() + bytes_of(raw.sizes).size();
    });
    entries_ += entries;
    if (cluster_bytes_ >= kClusterBytes) end_cluster();
  }

  void read_model(const tasks::TreeModel& model, SourceFile& file) {
    take_root_error();
    std::unique_ptr<TTree> tree(file.key(model.tree.path).ReadObject<TTree>());
    const std::string error = take_root_error();
    if (!tree) fail(ErrorCode::kDamaged, "the tree {} cannot be read: {}", model.tree.path, error);
    if (error.find("emulated class") != std::string::npos) {
      note("objects of unknown classes in its UserInfo are left out");
    }
    keep_friends(*tree);
    is_renamed_ |= model.tree.path != path_;

    std::vector<BranchForm> forms = TreeBranches(*tree).forms;
    if (!std::ranges::all_of(forms, &BranchForm::is_leaf_list)) {
      model_classes_.emplace_back(encode_streamer_infos(file.file()), model.source.address);
    }
    if (model_trees_.empty()) compression_ = file.file().GetCompressionSettings();
    model_numbers_.emplace(model.tree.layout, model_trees_.size());
    if (plan_.add_model(model.source.address, std::move(forms))) {
      empty_tree(*tree);
      tree->SetDirectory(nullptr);
    } else {
      tree.reset();
    }
    model_trees_.push_back(std::move(tree));
  }

  /// Returns blank entries for a branch that the current source lacks.
  cache::RawColumn blanks_for(std::size_t place, std::uint32_t entries, const TreePlan::Model& model,
                              const std::vector<const cache::RawColumn*>& columns) {
    const PlannedBranch& branch = plan_.branches()[place];
    std::optional<cache::RawColumn> blank = blank_entries(branch.form, entries, [&](const LeafForm& array) {
      const std::size_t counter = plan_.index_of(array.counter_branch);
      if (columns[counter] == nullptr) return Buffer<std::int32_t>();
      Buffer<std::int32_t> counts =
          read_counts(*columns[counter], model.forms[columns[counter]->branch], array.counter_leaf);
      // ROOT kept no maximum for a leaf that counted nothing in its own file.
      if (!counts.empty()) writers_[counter]->include_maximum(array.counter_leaf, std::ranges::max(counts));
      return counts;
    });
    if (!blank) {
      throw JoinError(join_error_text(branch.form.dotted_name, type_in_words(branch.form),
                                      plan_.models()[branch.model].address, "absent", addresses_.back()));
    }
    changes_.filled_branches.insert(branch.form.dotted_name);
    changes_.filled_files.insert(addresses_.back());
    return std::move(*blank);
  }

  void put(std::size_t place, const cache::RawColumn& column) {
    BranchWriter& writer = *writers_[place];
    // A branch may end before its tree, but it cannot go on after a gap.
    if (writer.entries() == entries_) {
      last_suppliers_[place] = addresses_.size() - 1;
    } else if (column.entry_count > 0) {
      throw JoinError(join_error_text(plan_.branches()[place].form.dotted_name, "shorter than its tree",
                                      addresses_[last_suppliers_[place]], "filled", addresses_.back()));
    }
    writer.append(column);
    cluster_bytes_ += column.bytes.size() + sizeof(std::int32_t) * column.sizes.size();
  }

  /// Compresses the open baskets on several threads. The result is parallel to `writers_`.
  std::vector<std::optional<CompressedBasket>> compress_open_baskets() {
    std::vector<std::pair<CompressionRequest, std::size_t>> requests;
    for (std::size_t place = 0; place < writers_.size() && destination_->threads > 1; ++place) {
      if (const auto request = writers_[place] ? writers_[place]->compression_request() : std::nullopt)
        requests.emplace_back(*request, place);
    }
    std::ranges::sort(requests, std::greater(), [](const auto& request) { return request.first.plain.size(); });
    std::vector<std::optional<CompressedBasket>> compressed(writers_.size());
    run_on_threads(requests.size(), destination_->threads, heartbeat_,
                   [&](std::size_t i) { compressed[requests[i].second].emplace(requests[i].first); });
    return compressed;
  }

  void end_cluster() override {
    if (std::cmp_equal(skeleton_.tree->GetEntries(), entries_)) return;
    const std::vector<std::optional<CompressedBasket>> compressed = compress_open_baskets();
    for (std::size_t place = 0; place < writers_.size(); ++place) {
      heartbeat_();
      if (writers_[place]) writers_[place]->flush(compressed[place] ? &*compressed[place] : nullptr);
    }
    skeleton_.tree->SetEntries(static_cast<Long64_t>(entries_));
    skeleton_.tree->FlushBaskets(/*create_cluster=*/true);
    cluster_bytes_ = 0;
  }

  struct Friend {
    std::string alias;
    std::string path;
  };

  const tasks::OutputTree& output_;
  std::string path_;
  std::vector<Friend> friends_;
  ColumnFeed& feed_;
  /// The names of the counters of computed columns.
  std::set<std::string> counters_;
  bool is_renamed_ = false;
  int compression_ = kUsualTreeCompression;
  TreePlan plan_;
  /// Maps TreeInfo::layout to the index of its model.
  std::map<std::uint64_t, std::size_t> model_numbers_;
  std::vector<std::unique_ptr<TTree>> model_trees_;
  /// The models' encoded streamer infos, each with the address of its file.
  std::vector<std::pair<std::string, std::string>> model_classes_;

  Skeleton skeleton_;
  /// Both vectors are parallel to the plan's branches. The writers of the computed columns follow those.
  std::vector<std::optional<BranchWriter>> writers_;
  std::vector<std::size_t> last_suppliers_;
  /// The addresses of the sources so far. `last_suppliers_` holds indices into this list.
  std::vector<std::string> addresses_;
  std::uint64_t entries_ = 0;
  std::size_t cluster_bytes_ = 0;
  JoinChanges changes_;
  std::set<std::string> notices_;
};

}  // namespace

std::unique_ptr<Joiner> make_tree_joiner(const JoinerInputs& inputs, const std::string& path) {
  return std::make_unique<TreeJoiner>(inputs, path);
}

}  // namespace skimdex::rootio
