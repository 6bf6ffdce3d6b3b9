#include "rootio/exports.h"

#include <TEntryList.h>
#include <TFile.h>
#include <TTree.h>

#include <unordered_set>

#include "base/scratch_file.h"
#include "rootio/plain_tree.h"
#include "rootio/provenance_objects.h"
#include "rootio/skim/objects.h"
#include "rootio/source_file.h"

namespace skimdex::rootio {
namespace {

/// Builds each file's sub-list separately. TEntryList::SetTree and Add would search all earlier files each time.
class EntryListBuilder {
 public:
  explicit EntryListBuilder(const tasks::EntryListTask& task) { whole_.SetNameTitle("entries", task.title.c_str()); }

  /// All calls for one stored tree must be consecutive.
  void add(const tasks::ListedEntries& listed) {
    if (listed.address != address_ || listed.tree != tree_) start_file(listed);
    for (const EntryRange& range : listed.entries)
      of_file_->EnterRange(static_cast<Long64_t>(range.begin), static_cast<Long64_t>(range.end));
  }

  TEntryList& finish() {
    if (!of_file_) return whole_;
    of_file_->OptimizeStorage();
    // The list of a single file has no sub-lists, as when ROOT makes it.
    file_names_.size() == 1 ? whole_.Add(of_file_.get()) : whole_.AddSubList(of_file_.get());
    return whole_;
  }

 private:
  void start_file(const tasks::ListedEntries& listed) {
    address_ = listed.address;
    tree_ = listed.tree;
    if (of_file_) {
      of_file_->OptimizeStorage();
      whole_.AddSubList(of_file_.get());
    }
    of_file_ = std::make_unique<TEntryList>();
    of_file_->SetTree(tree_.c_str(), address_.c_str());
    // ROOT leaves the host out of the name.
    if (!file_names_.insert(path_in(of_file_->GetFileName(), tree_)).second)
      fail(ErrorCode::kUnsupported, "ROOT cannot tell {} from another file in an entry list", address_);
  }

  std::string tree_;
  TEntryList whole_;
  std::string address_;
  std::unique_ptr<TEntryList> of_file_;
  std::unordered_set<std::string> file_names_;
};

}  // namespace

tasks::ExportReply run(const tasks::EntryListTask& task, const Heartbeat& heartbeat) {
  EntryListBuilder builder(task);
  for (RecordReader lists(task.lists, task.list_count); const std::optional<std::string> record = lists.next();) {
    heartbeat();
    builder.add(decode<tasks::ListedEntries>(*record));
  }
  OutputFile output(task.folder, task.name, kExportCompression);
  output.file().WriteTObject(&builder.finish());
  write_provenance(task.provenance, output);
  return {output.close()};
}

tasks::ExportReply run(const tasks::TableTask& task, const Heartbeat& heartbeat) {
  Destination destination(task.folder, task.name, kExportCompression, false);
  OutputFile& output = destination.output;
  std::vector<std::string> notices;
  copy_objects(task.objects, {}, destination, heartbeat, notices);
  write_plain_tree(task.table, output, heartbeat);
  if (task.provenance) write_provenance(*task.provenance, output);
  return {output.close()};
}

tasks::ExportReply run(const tasks::BossTagTask& task, const Heartbeat& heartbeat) {
  OutputFile output(task.folder, task.name, kExportCompression);
  {
    std::array<Int_t, tasks::BossTagTask::kBranches.size()> event{};
    TTree tags("Tag", "Tag", 99, &output.file());
    for (std::size_t i = 0; i < event.size(); ++i) tags.Branch(tasks::BossTagTask::kBranches[i], &event[i]);
    for (std::size_t first = 0; first < task.values.size(); first += event.size()) {
      heartbeat();
      std::copy_n(task.values.begin() + first, event.size(), event.begin());
      tags.Fill();
    }
    std::string dst = task.dst;
    TTree files("File", "File", 99, &output.file());
    files.Branch("fileName", &dst);
    files.Fill();
    for (TTree* tree : {&tags, &files}) {
      tree->FlushBaskets();
      output.file().WriteTObject(tree);
    }
  }
  write_provenance(task.provenance, output);
  return {output.close()};
}

}  // namespace skimdex::rootio
