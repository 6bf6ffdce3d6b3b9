#include "rootio/source_file.h"

#include <TClass.h>
#include <TClassGenerator.h>
#include <TClassTable.h>
#include <TError.h>
#include <TFile.h>
#include <TInterpreter.h>
#include <TKey.h>
#include <TROOT.h>
#include <TSystem.h>
#include <TTree.h>
#include <dlfcn.h>
#include <fnmatch.h>

#include <cstring>
#include <map>

#include "base/checksum.h"
#include "base/installed.h"
#include "base/tree_paths.h"
#include "net/address.h"
#include "rootio/root_cursor.h"
#include "rootio/source_reader.h"
#include "sources/sources.h"

namespace skimdex::rootio {
namespace {

constexpr std::uint64_t kHeaderBytes = 100;
constexpr std::uint64_t kIdentityBytes = 65536;
constexpr int kMaxFolderDepth = 64;
constexpr std::string_view kNeverClosed = "never closed: its writer is still running, or died";

std::string& first_root_error() {
  thread_local std::string error;
  return error;
}

void collect_root_error(int level, bool /*abort*/, const char* location, const char* message) {
  if (level >= kFatal) {
    fmt::print(stderr, "ROOT gave up in {}: {}\n", location, message);
    std::abort();
  }
  if (level >= kError && first_root_error().empty()) {
    first_root_error() = fmt::format("{}: {}", location != nullptr ? location : "ROOT", message);
  }
}

[[noreturn]] void fail_damaged(std::string_view what, const std::string& root_error) {
  fail(ErrorCode::kDamaged, "damaged: {} cannot be read{}", what, root_error.empty() ? "" : " (" + root_error + ")");
}

bool is_tree_class(std::string_view name) { return name == "TTree" || name == "TNtuple" || name == "TNtupleD"; }
bool is_rntuple_class(std::string_view name) {
  return name == "ROOT::RNTuple" || name == "ROOT::Experimental::RNTuple";
}

/// A tree that was saved after BuildIndex() holds a TTreeIndex, which ROOT cannot emulate. Its library takes long to
/// load, so that is done only when a file asks for the class.
class TreeIndexLoader final : public TClassGenerator {
 public:
  TClass* GetClass(const char* name, Bool_t /*load*/) override {
    const std::string_view wanted = name;
    if ((wanted != "TTreeIndex" && wanted != "TChainIndex") || gSystem->Load("libTreePlayer") < 0) return nullptr;
    const DictFuncPtr_t make_class = TClassTable::GetDict(name);
    return make_class != nullptr ? make_class() : nullptr;
  }
  TClass* GetClass(const std::type_info& /*type*/, Bool_t /*load*/) override { return nullptr; }
};

}  // namespace

void start_root() {
  // ROOT runs the compiler of its own environment as it starts.
  const std::string libraries = folder_of_code(::dlsym(RTLD_NEXT, "gErrorIgnoreLevel"));
  ::setenv("PATH", (libraries + "/../bin:/usr/bin:/bin").c_str(), 1);
  SetErrorHandler(collect_root_error);
  gROOT->SetBatch();
  gSystem->ResetSignals();
  // An experiment's libraries must not change what a file reads as, and parsing headers takes seconds.
  gInterpreter->SetClassAutoloading(0);
  gInterpreter->SetClassAutoparsing(0);
  gROOT->AddClassGenerator(new TreeIndexLoader);
}

void prepare_for_reading() {
  for (const char* name : {"TList", "TObjArray", "TStreamerInfo", "TStreamerBase", "TStreamerBasicType", "TTree",
                           "TBranch", "TLeafF", "TLeafI"})
    TClass::GetClass(name)->GetStreamerInfo();
}

void load_library(const std::string& name) {
  // ROOT's own loader would hide the cause. A dictionary registers itself either way.
  if (::dlopen(name.c_str(), RTLD_LAZY | RTLD_GLOBAL) == nullptr)
    fail(ErrorCode::kBadRequest, "cannot load {}: {}", name, ::dlerror());
}

void load_histogram_classes() {
  if (gSystem->Load("libHist") < 0) fail(ErrorCode::kFailed, "cannot load ROOT's histograms: {}", take_root_error());
}

std::string take_root_error() { return std::exchange(first_root_error(), {}); }

struct SourceFile::State {
  struct TreeKey {
    TKey* key = nullptr;
    TTree* tree = nullptr;
  };

  SourceRef source;
  Heartbeat heartbeat;
  std::unique_ptr<SourceReader> reader;
  std::unique_ptr<TFile> file;
  std::vector<std::string> tree_paths;
  std::vector<std::string> other_paths;
  std::map<std::string, TreeKey> trees;
  std::map<std::string, TKey*> keys;
  /// The name, position and size of every key.
  std::string key_summary;

  void read_at(std::uint64_t position, std::span<char> bytes) const {
    if (position > source.stamp.size_bytes || bytes.size() > source.stamp.size_bytes - position)
      fail(ErrorCode::kDamaged, "a record lies past the end of the file");
    reader->read(position, bytes);
  }

  [[nodiscard]] std::string read_up_to(std::uint64_t position, std::uint64_t size) const {
    std::string bytes(std::min(size, source.stamp.size_bytes - position), '\0');
    read_at(position, bytes);
    return bytes;
  }

  /// ROOT would open an unfinished file and show a part of it, without failing.
  void note_unfinished(std::string_view cause, bool recovers) {
    if (!recovers) fail(ErrorCode::kDamaged, "{}; --recover takes what was saved of it", cause);
    source.is_recovered = true;
  }

  void check_header(bool recovers) {
    const std::uint64_t size = source.stamp.size_bytes;
    if (size == 0) fail(ErrorCode::kDamaged, "the file is empty");
    const std::string header = read_up_to(0, kHeaderBytes);
    if (!header.starts_with(std::string_view("root\0", 5))) fail(ErrorCode::kDamaged, "not a ROOT file");
    if (size < kHeaderBytes) fail(ErrorCode::kDamaged, "cut short: it ends inside its header");

    RootCursor in(header);
    in.take(4);
    const bool is_wide = in.number<std::uint32_t>() >= 1'000'000;
    in.take(4);  // the place of the first record
    const std::uint64_t end = in.position(is_wide);
    const std::uint64_t free_list = in.position(is_wide);
    if (end > size) return note_unfinished(fmt::format("cut short: it has {} of its {} bytes", size, end), recovers);
    if (free_list == 0 || has_record_at(end)) note_unfinished(kNeverClosed, recovers);
  }

  [[nodiscard]] bool has_record_at(std::uint64_t position) const {
    const std::string bytes = read_up_to(position, KeyHeader::kMaxBytes);
    if (bytes.size() < KeyHeader::kMaxBytes) return false;
    RootCursor in(bytes);
    const KeyHeader key(in);
    // A deleted record has a negative size.
    return key.position == position && static_cast<std::int32_t>(key.record_size) > 0;
  }

  /// Opens the file for reading bytes, and records its current stamp.
  void open_reader(const std::string& address) {
    reader = std::make_unique<SourceReader>(address);
    source = {address, reader->status().stamp};
    source.inode_mark = reader->status().inode_mark;
  }

  void start_checking(const SourceRef& against) const {
    if (net::is_on_server(against.address)) return reader->check_against_first_reads(against);
    if (!against.checksums.object.empty()) reader->check_against(against);
  }

  /// Digests the keys and both ends of the file. The header's UUID is not enough, since some writers leave it zero.
  [[nodiscard]] std::string identity() const {
    const std::uint64_t size = source.stamp.size_bytes;
    return digest(fmt::format("{}\n", size) + key_summary + read_up_to(0, kIdentityBytes) +
                  read_up_to(size - std::min(size, kIdentityBytes), kIdentityBytes));
  }

  void open(bool recovers) {
    check_header(recovers);

    const TDirectory::TContext keep_current_folder;
    take_root_error();
    file = reader->open_for_root();
    const std::string error = take_root_error();
    if (source.is_recovered && (file->IsZombie() || file->GetNkeys() == 0))
      fail(ErrorCode::kDamaged, "it is unfinished, and ROOT can recover nothing of it");
    if (file->IsZombie() || error.find("ReadKeys") != std::string::npos) fail_damaged("its list of contents", error);
    if (file->TestBit(TFile::kRecovered)) note_unfinished(kNeverClosed, recovers);
    list_folder(*file, "", 0);
  }

  void list_folder(TDirectory& folder, const std::string& prefix, int depth) {
    std::vector<std::string> names;
    std::map<std::string, TKey*> newest;
    for (TKey* key : ROOT::Detail::TRangeStaticCast<TKey>(*folder.GetListOfKeys())) {
      key_summary +=
          fmt::format("{}{};{} {} {}\n", prefix, key->GetName(), key->GetCycle(), key->GetSeekKey(), key->GetNbytes());
      const auto [place, is_new] = newest.emplace(key->GetName(), key);
      if (is_new) names.push_back(place->first);
      if (key->GetCycle() > place->second->GetCycle()) place->second = key;
    }
    for (const std::string& name : names) {
      TKey* key = newest[name];
      const std::string_view class_name = key->GetClassName();
      const std::string path = prefix + name;
      keys[path] = key;
      if (is_tree_class(class_name) || is_rntuple_class(class_name)) {
        tree_paths.push_back(path);
        trees[path].key = key;
      } else if (class_name == "TDirectory" || class_name == "TDirectoryFile") {
        if (heartbeat) heartbeat();
        auto* inner = depth < kMaxFolderDepth ? dynamic_cast<TDirectory*>(key->ReadObj()) : nullptr;
        const std::string error = take_root_error();
        if (inner == nullptr || !error.empty()) fail_damaged("the folder " + path, error);
        list_folder(*inner, path + "/", depth + 1);
      } else {
        other_paths.push_back(path);
      }
    }
  }
};

SourceFile::SourceFile(const std::string& address, Heartbeat heartbeat, bool recovers)
    : state_(std::make_unique<State>()) {
  state_->heartbeat = std::move(heartbeat);
  state_->open_reader(address);
  state_->start_checking(state_->source);
  state_->open(recovers);
}

SourceFile::SourceFile(const SourceRef& source, Heartbeat heartbeat) : state_(std::make_unique<State>()) {
  state_->heartbeat = std::move(heartbeat);
  sources::require_stamp(source, [&] {
    state_->open_reader(source.address);
    return state_->source.stamp;
  });
  state_->source = source;
  state_->start_checking(source);
  state_->open(source.is_recovered);
  if (source.checksums.object.empty() && state_->identity() != source.identity) sources::fail_changed(source);
}

SourceFile::SourceFile(const std::string& address, ForIndexing indexing, Heartbeat heartbeat)
    : state_(std::make_unique<State>()) {
  state_->heartbeat = std::move(heartbeat);
  state_->open_reader(address);
  SourceRef& source = state_->source;
  const SourceRef* known =
      indexing.known != nullptr && indexing.known->stamp == source.stamp ? indexing.known : nullptr;
  if (known != nullptr && known->inode_mark == source.inode_mark) source.checksums = known->checksums;
  state_->reader->check_against(source);
  state_->open(indexing.recovers || (known != nullptr && known->is_recovered));
  if (!net::is_on_server(address)) state_->reader->read_through(tag_index::BlockChecksums::Blocks::kUnknown);
}

SourceFile::~SourceFile() = default;

const SourceRef& SourceFile::source() const { return state_->source; }
const tag_index::BlockChecksums* SourceFile::checksums() const { return state_->reader->checksums(); }

SourceRef SourceFile::identified() const {
  SourceRef source = state_->source;
  source.identity = state_->identity();
  if (checksums() != nullptr) source.content = checksums()->content();
  return source;
}

void SourceFile::verify(const ChecksumLocation& place, tag_index::BlockChecksums::Blocks which) {
  SourceRef expected = state_->source;
  expected.checksums = place;
  net::is_on_server(expected.address) ? state_->reader->check_against_first_reads(expected)
                                      : state_->reader->check_against(expected);
  state_->reader->read_through(which);
}

const std::vector<std::string>& SourceFile::tree_paths() const { return state_->tree_paths; }
const std::vector<std::string>& SourceFile::other_paths() const { return state_->other_paths; }

std::vector<std::string> SourceFile::trees_matching(const std::string& path) const {
  if (state_->trees.contains(path)) return {path};
  std::vector<std::string> paths;
  if (!is_tree_glob(path)) return paths;
  std::ranges::copy_if(state_->tree_paths, std::back_inserter(paths),
                       [&](const std::string& own) { return ::fnmatch(path.c_str(), own.c_str(), FNM_PATHNAME) == 0; });
  std::ranges::sort(paths,
                    [](const std::string& a, const std::string& b) { return ::strverscmp(a.c_str(), b.c_str()) < 0; });
  return paths;
}

TKey& SourceFile::key(const std::string& path) const {
  const auto found = state_->keys.find(path);
  if (found == state_->keys.end()) fail(ErrorCode::kDamaged, "the object {} cannot be read", path);
  return *found->second;
}

bool SourceFile::is_rntuple(const std::string& path) const {
  const auto found = state_->trees.find(path);
  return found != state_->trees.end() && is_rntuple_class(found->second.key->GetClassName());
}

TTree& SourceFile::tree(const std::string& path) {
  const auto found = state_->trees.find(path);
  if (found == state_->trees.end() || is_rntuple(path)) fail(ErrorCode::kBadRequest, "it has no TTree {}", path);
  auto& [key, tree] = found->second;
  if (tree == nullptr) {
    take_root_error();
    tree = dynamic_cast<TTree*>(key->ReadObj());
    // An error alone means little, since an intact tree reports one for each attached object of an unknown class.
    const std::string error = take_root_error();
    if (tree == nullptr) fail_damaged("the tree " + path, error);
    send_heartbeat();
  }
  return *tree;
}

TFile& SourceFile::file() { return *state_->file; }

void SourceFile::read_at(std::uint64_t position, std::span<char> bytes) const { state_->read_at(position, bytes); }

void SourceFile::send_heartbeat() const {
  if (state_->heartbeat) state_->heartbeat();
}

}  // namespace skimdex::rootio
