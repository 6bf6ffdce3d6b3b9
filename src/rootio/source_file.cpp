#include "rootio/source_file.h"

#include <TError.h>
#include <TFile.h>
#include <TInterpreter.h>
#include <TKey.h>
#include <TROOT.h>
#include <TSystem.h>
#include <TTree.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <map>
#include <system_error>

#include "base/checksum.h"
#include "base/file.h"
#include "base/installed.h"
#include "net/address.h"
#include "rootio/remote_source.h"
#include "rootio/root_cursor.h"

namespace skimdex {
namespace {

constexpr std::uint64_t kHeaderBytes = 100;
constexpr std::uint64_t kIdentityBytes = 65536;
constexpr int kDeepestFolder = 64;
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

[[noreturn]] void fail_with_errno() { fail(ErrorCode::kFailed, "{}", std::generic_category().message(errno)); }

[[noreturn]] void fail_damaged(std::string_view what, const std::string& root_error) {
  fail(ErrorCode::kDamaged, "damaged: {} cannot be read{}", what, root_error.empty() ? "" : " (" + root_error + ")");
}

[[noreturn]] void fail_past_end() { fail(ErrorCode::kDamaged, "a record lies past the end of the file"); }

bool is_tree_class(std::string_view name) { return name == "TTree" || name == "TNtuple" || name == "TNtupleD"; }
bool is_rntuple_class(std::string_view name) {
  return name == "ROOT::RNTuple" || name == "ROOT::Experimental::RNTuple";
}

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
  Descriptor descriptor;
  std::unique_ptr<RemoteSource> remote;
  std::unique_ptr<TFile> file;
  std::vector<std::string> tree_paths;
  std::vector<std::string> other_paths;
  std::map<std::string, TreeKey> trees;
  /// The name, place and size of every key.
  std::string key_summary;

  void read_at(std::uint64_t position, std::span<char> bytes) const {
    if (remote) {
      if (position > source.stamp.size_bytes || bytes.size() > source.stamp.size_bytes - position) fail_past_end();
      return remote->read(position, bytes);
    }
    while (!bytes.empty()) {
      const ssize_t got = position > source.stamp.size_bytes
                              ? 0
                              : ::pread(descriptor.number(), bytes.data(), bytes.size(), static_cast<off_t>(position));
      if (got < 0 && errno == EINTR) continue;
      if (got < 0) fail_with_errno();
      if (got == 0) fail_past_end();
      position += got;
      bytes = bytes.subspan(got);
    }
  }

  [[nodiscard]] std::string read_up_to(std::uint64_t position, std::uint64_t size) const {
    std::string bytes(std::min(size, source.stamp.size_bytes - position), '\0');
    read_at(position, bytes);
    return bytes;
  }

  /// ROOT would open an unfinished file and show a part of it.
  void require_whole() const {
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
    if (end > size) fail(ErrorCode::kDamaged, "cut short: it has {} of its {} bytes", size, end);
    if (free_list == 0 || has_record_at(end)) fail(ErrorCode::kDamaged, "{}", kNeverClosed);
  }

  [[nodiscard]] bool has_record_at(std::uint64_t position) const {
    const std::string bytes = read_up_to(position, KeyStart::kMostBytes);
    if (bytes.size() < KeyStart::kMostBytes) return false;
    RootCursor in(bytes);
    const KeyStart key(in);
    // A deleted record has a negative size.
    return key.position == position && static_cast<std::int32_t>(key.record_size) > 0;
  }

  /// TFile would take `?`, `#`, `$` and `~` in a name for options and variables.
  [[nodiscard]] std::string plain_name() const { return fmt::format("/proc/self/fd/{}", descriptor.number()); }

  FileStamp reach() {
    if (is_remote(source.address)) {
      remote = std::make_unique<RemoteSource>(source.address);
      return remote->stamp();
    }
    // Looking first keeps open(2) from waiting on a pipe.
    stamp_of(source.address);
    descriptor = Descriptor(::open(source.address.c_str(), O_RDONLY | O_CLOEXEC));
    if (descriptor.number() < 0) fail_with_errno();
    return stamp_of(plain_name());
  }

  void open() {
    require_whole();

    const TDirectory::TContext keep_current_folder;
    take_root_error();
    file = remote ? remote->open_for_root() : std::make_unique<TFile>(plain_name().c_str(), "READ");
    const std::string error = take_root_error();
    if (file->IsZombie() || error.find("ReadKeys") != std::string::npos) fail_damaged("its list of contents", error);
    if (file->TestBit(TFile::kRecovered)) fail(ErrorCode::kDamaged, "{}", kNeverClosed);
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
      if (is_tree_class(class_name) || is_rntuple_class(class_name)) {
        tree_paths.push_back(path);
        trees[path].key = key;
      } else if (class_name == "TDirectory" || class_name == "TDirectoryFile") {
        if (heartbeat) heartbeat();
        auto* inner = depth < kDeepestFolder ? dynamic_cast<TDirectory*>(key->ReadObj()) : nullptr;
        const std::string error = take_root_error();
        if (inner == nullptr || !error.empty()) fail_damaged("the folder " + path, error);
        list_folder(*inner, path + "/", depth + 1);
      } else {
        other_paths.push_back(path);
      }
    }
  }
};

SourceFile::SourceFile(const std::string& address, Heartbeat heartbeat) : state_(std::make_unique<State>()) {
  state_->source.address = address;
  state_->source.stamp = state_->reach();
  state_->heartbeat = std::move(heartbeat);
  state_->open();
}

SourceFile::SourceFile(const SourceRef& source, Heartbeat heartbeat) : state_(std::make_unique<State>()) {
  state_->source = source;
  require_stamp(source, [&] { return state_->reach(); });
  state_->heartbeat = std::move(heartbeat);
  state_->open();
}

SourceFile::~SourceFile() = default;

const SourceRef& SourceFile::source() const { return state_->source; }

std::string SourceFile::identity() const {
  // The header holds the UUID. Some writers leave that zero, so content counts too.
  const std::uint64_t size = state_->source.stamp.size_bytes;
  return digest(fmt::format("{}\n", size) + state_->key_summary + state_->read_up_to(0, kIdentityBytes) +
                state_->read_up_to(size - std::min(size, kIdentityBytes), kIdentityBytes));
}

const std::vector<std::string>& SourceFile::tree_paths() const { return state_->tree_paths; }
const std::vector<std::string>& SourceFile::other_paths() const { return state_->other_paths; }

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
    // Errors alone mean little: a sound tree gives them for attached objects whose classes are not loaded.
    const std::string error = take_root_error();
    if (tree == nullptr) fail_damaged("the tree " + path, error);
    beat();
  }
  return *tree;
}

TFile& SourceFile::file() { return *state_->file; }

void SourceFile::read_at(std::uint64_t position, std::span<char> bytes) const { state_->read_at(position, bytes); }

void SourceFile::beat() const {
  if (state_->heartbeat) state_->heartbeat();
}

}  // namespace skimdex
