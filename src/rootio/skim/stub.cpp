// Makes a stub: the records that ROOT reads to open a file and to load some of its trees and objects.
#include <TFile.h>
#include <TKey.h>
#include <arpa/inet.h>

#include <ROOT/RNTuple.hxx>
#include <set>

#include "rootio/root_cursor.h"
#include "rootio/skim/field_form.h"
#include "rootio/skim/read_source.h"
#include "rootio/skim/skim_tasks.h"

namespace skimdex::rootio {
namespace {

/// This many bytes cover the file's header, or a folder's record after its name and title.
constexpr std::uint64_t kStartBytes = 512;

struct FolderAccess : TDirectoryFile {
  static int name_bytes(const TDirectoryFile& folder) { return folder.*(&FolderAccess::fNbytesName); }
};

class StubMaker {
 public:
  StubMaker(SourceFile& file, const std::vector<std::string>& paths) : file_(file), paths_(paths.begin(), paths.end()) {
    stub_.size_bytes = file.source().stamp.size_bytes;
    add(0, kStartBytes);
    add_record(file.file().GetSeekInfo(), file.file().GetNbytesInfo());
    add_folder(file.file(), "");
    if (file.source().is_recovered) mark_gaps();
  }

  tasks::Stub take() { return std::move(stub_); }

 private:
  void add(std::uint64_t position, std::uint64_t size) {
    if (position >= stub_.size_bytes) return;
    std::string& bytes = stub_.records[position];
    bytes.resize(std::max(bytes.size(), std::min(size, stub_.size_bytes - position)));
    file_.read_at(position, bytes);
  }

  void add_record(std::uint64_t position, std::uint64_t size) {
    add(position, size);
    if (size > 0) record_ends_[position] = position + size;
  }

  /// ROOT recovers a file by going from each record to the next. It skips the free ones, which have a negative size.
  void mark_gaps() {
    const auto first = static_cast<std::uint64_t>(file_.file().GetSeekDir());
    std::uint64_t position = first + RootCursor(std::string_view(stub_.records.at(first))).number<std::uint32_t>();
    record_ends_.emplace(stub_.size_bytes, stub_.size_bytes);
    for (const auto [start, end] : record_ends_) {
      while (position + sizeof(std::int32_t) <= start) {
        const std::uint64_t gap = start - position > INT32_MAX ? INT32_MAX / 2 : start - position;
        const std::uint32_t mark = htonl(-static_cast<std::uint32_t>(gap));
        stub_.records[position].assign(reinterpret_cast<const char*>(&mark), sizeof mark);
        position += gap;
      }
      position = std::max(position, end);
    }
  }

  void add_folder(TDirectoryFile& folder, const std::string& prefix) {
    file_.send_heartbeat();
    add(folder.GetSeekDir(), FolderAccess::name_bytes(folder) + kStartBytes);
    add_record(folder.GetSeekKeys(), folder.GetNbytesKeys());
    std::map<std::string, int> newest;
    for (const TKey* key : ROOT::Detail::TRangeStaticCast<TKey>(*folder.GetListOfKeys()))
      newest[key->GetName()] = std::max<int>(newest[key->GetName()], key->GetCycle());
    for (const TKey* key : ROOT::Detail::TRangeStaticCast<TKey>(*folder.GetListOfKeys())) {
      const std::string path = prefix + key->GetName();
      const std::string_view type = key->GetClassName();
      const bool is_folder = type == "TDirectory" || type == "TDirectoryFile";
      const bool is_used = key->GetCycle() == newest[key->GetName()] || key == folder.GetKey(key->GetName());
      if (!is_used || !(is_folder || type == "TProcessID" || paths_.contains(path))) continue;
      add_record(key->GetSeekKey(), key->GetNbytes());
      if (auto* inner =
              is_folder ? dynamic_cast<TDirectoryFile*>(folder.GetList()->FindObject(key->GetName())) : nullptr)
        add_folder(*inner, path + "/");
      if (file_.is_rntuple(path)) add_envelopes(path);
    }
  }

  void add_envelopes(const std::string& path) {
    const std::unique_ptr<ROOT::RNTuple> anchor = read_anchor(file_, path);
    add(anchor->GetSeekHeader(), anchor->GetNBytesHeader());
    add(anchor->GetSeekFooter(), anchor->GetNBytesFooter());
    const ROOT::RNTupleDescriptor ntuple = read_descriptor(file_, path);
    for (const auto& group : ntuple.GetClusterGroupIterable()) {
      const ROOT::RNTupleLocator pages = group.GetPageListLocator();
      add(pages.GetPosition<std::uint64_t>(), pages.GetNBytesOnStorage());
    }
  }

  SourceFile& file_;
  std::set<std::string> paths_;
  tasks::Stub stub_;
  /// The end of each whole record in the stub, by its start.
  std::map<std::uint64_t, std::uint64_t> record_ends_;
};

}  // namespace

tasks::Stub run(const tasks::StubTask& task, const Heartbeat& heartbeat) {
  tasks::Stub stub;
  read_source(task.source, [&] {
    SourceFile file(task.source, heartbeat);
    stub = StubMaker(file, task.paths).take();
  });
  return stub;
}

}  // namespace skimdex::rootio
