#include "rootio/skim/output_file.h"

#include <TArrayC.h>
#include <TClass.h>
#include <TFile.h>
#include <TKey.h>
#include <TROOT.h>
#include <TStreamerElement.h>
#include <TStreamerInfo.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <set>
#include <system_error>

#include "base/fail.h"
#include "rootio/root_cursor.h"
#include "rootio/source_file.h"

namespace skimdex::rootio {
namespace {

/// Reading files leaves traces in ROOT's global streamer infos. This replaces `descriptions` with clean copies.
void normalize_streamer_infos(TList& descriptions, TList& copies) {
  for (const TObject* description : descriptions) {
    auto* copy = static_cast<TStreamerInfo*>(description->Clone());
    copies.Add(copy);
    copy->ResetBit(TStreamerInfo::kBuildOldUsed);
    for (TNamed* element : ROOT::Detail::TRangeStaticCast<TNamed>(*copy->GetElements())) {
      // In a member's comment, only a leading arrow and the text in brackets mean anything to ROOT.
      const std::string comment = element->GetTitle();
      element->SetTitle(
          comment.substr(0, std::max<std::size_t>(comment.rfind(']') + 1, comment.starts_with("->") ? 2 : 0)).c_str());
      auto* base = dynamic_cast<TStreamerBase*>(element);
      const TClass* type = base != nullptr ? TClass::GetClass(base->GetName()) : nullptr;
      if (type != nullptr && type->IsLoaded() && type->GetCheckSum() == base->GetBaseCheckSum())
        base->SetBaseVersion(type->GetClassVersion());
    }
  }
  copies.Sort();
  descriptions.Clear("nodelete");
  descriptions.AddAll(&copies);
}

/// Resets the date in every key, since an RNTuple writes the current time even into a reproducible file.
void erase_dates(const std::string& name, std::uint64_t first, std::uint64_t end) {
  constexpr off_t kDateOffset = 10;
  const Descriptor file = open_file(name, O_RDWR);
  std::array<char, kDateOffset + 4> start{};
  std::array<char, 4> date{};
  for (std::uint64_t position = first; position < end;) {
    const auto at = static_cast<off_t>(position);
    if (::pread(file.number(), start.data(), start.size(), at) < 4) fail_errno("read", "the output");
    const auto size = static_cast<std::int32_t>(load_big_endian<std::uint32_t>(start.data()));
    if (size == 0) fail(ErrorCode::kFailed, "the output has a record of no size");
    // The file's own record comes first, and has the fixed date. A gap has a negative size.
    if (position == first) std::copy_n(&start[kDateOffset], date.size(), date.begin());
    if (size > 0 && !std::equal(date.begin(), date.end(), &start[kDateOffset]) &&
        ::pwrite(file.number(), date.data(), date.size(), at + kDateOffset) < 0) {
      fail_errno("write", "the output");
    }
    position += std::abs(size);
  }
}

}  // namespace

class OutputFile::File : public TFile {
 public:
  /// With "NET", TFile leaves the opening to its subclass, so the header too is written without a sync.
  File(const std::string& name, const char* options, int compression)
      : TFile((name + options).c_str(), "NET", "", compression) {
    descriptions.SetOwner();
    fRealName = std::filesystem::absolute(name).c_str();
    fOption = "CREATE";
    fD = ::open(name.c_str(), O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    if (fD < 0) fail_errno("create", "the output");
    fWritable = true;
    Init(/*create=*/true);
  }

  /// ROOT would store its global streamer infos, which mix all the files that this process has opened. Copied entries
  /// need the streamer infos of their own sources.
  void WriteStreamerInfo() override {
    if (descriptions.IsEmpty() && !TestBit(kReproducible)) {
      TFile::WriteStreamerInfo();
    } else if (closing) {
      store_descriptions();
    }
  }

  [[nodiscard]] std::uint64_t first_record() const { return fBEGIN; }

  TList descriptions;
  bool closing = false;
  /// The errno of the first write that failed, or 0.
  int write_errno = 0;

 protected:
  /// Finishes short writes, so that a full disk shows as its errno.
  Int_t SysWrite(Int_t descriptor, const void* bytes, Int_t size) override {
    for (Int_t done = 0; done < size;) {
      const ssize_t written = ::write(descriptor, static_cast<const char*>(bytes) + done, size - done);
      if (written >= 0) {
        done += static_cast<Int_t>(written);
      } else if (errno != EINTR) {
        if (write_errno == 0) write_errno = errno;
        return -1;
      }
    }
    // The disk starts on what is written, so that the final sync has little left to wait for.
    unsynced_bytes_ += size;
    if (unsynced_bytes_ > kBytesBetweenSyncs) {
      ::sync_file_range(descriptor, 0, 0, SYNC_FILE_RANGE_WRITE);
      unsynced_bytes_ = 0;
    }
    return size;
  }

  /// Does nothing, because publish_file() syncs the finished file once.
  Int_t SysSync(Int_t) override { return 0; }

 private:
  static constexpr std::int64_t kBytesBetweenSyncs = 16 << 20;
  std::int64_t unsynced_bytes_ = 0;

  void store_descriptions() {
    std::set<std::pair<std::string, int>> versions;
    std::set<std::pair<std::string, unsigned>> checksums;
    for (const TObject* object : descriptions) {
      if (const auto* info = dynamic_cast<const TStreamerInfo*>(object)) {
        versions.emplace(info->GetName(), info->GetClassVersion());
        checksums.emplace(info->GetName(), info->GetCheckSum());
      }
    }
    TList all;
    for (TObject* object : *gROOT->GetListOfStreamerInfo()) {
      const auto& info = static_cast<const TStreamerInfo&>(*object);
      const bool was_used = info.GetNumber() < fClassIndex->GetSize() && fClassIndex->At(info.GetNumber()) != 0;
      if (was_used && !versions.contains({info.GetName(), info.GetClassVersion()}) &&
          !checksums.contains({info.GetName(), info.GetCheckSum()})) {
        all.Add(object);
      }
    }
    TList copies;
    copies.SetOwner();
    if (TestBit(kReproducible)) normalize_streamer_infos(all, copies);
    all.AddAll(&descriptions);
    // Uncompressed, this record keeps its size even if two processes differ in some bit, so no other record moves.
    const int compression = std::exchange(fCompress, TestBit(kReproducible) ? 0 : fCompress);
    TKey record(&all, "StreamerInfo", GetBestBuffer(), this);
    fCompress = compression;
    fKeys->Remove(&record);
    fSeekInfo = record.GetSeekKey();
    fNbytesInfo = record.GetNbytes();
    record.WriteFile(0);
    all.Clear("nodelete");
    closing = false;
  }
};

OutputFile::OutputFile(const std::string& folder, const std::string& name, int compression, bool is_reproducible)
    : name_(name), previous_folder_(::open(".", O_PATH | O_CLOEXEC)) {
  if (::chdir(folder.c_str()) != 0) fail_errno("write in", folder);
  take_root_error();
  const TDirectory::TContext keep_current_directory;
  file_ = std::make_unique<File>(name, is_reproducible ? "?reproducible=skim.root" : "", compression);
  if (file_->IsZombie()) fail(ErrorCode::kFailed, "cannot create the output: {}", take_root_error());
  // Without this bit, ROOT before 6.30 fails to read the file.
  file_->SetBit(TFile::k630forwardCompatibility);
  check();
}

OutputFile::~OutputFile() {
  file_.reset();
  // Tasks name their files by absolute paths, so they still work if the previous folder is gone.
  std::ignore = ::fchdir(previous_folder_.number());
}

TFile& OutputFile::file() { return *file_; }

TDirectory& OutputFile::folder_of(const std::string& path) {
  TDirectory* folder = file_.get();
  for (const auto& step : std::filesystem::path(path).parent_path()) {
    // ROOT's own search by path would take what stands before a colon for the name of a file.
    auto* inner = dynamic_cast<TDirectory*>(folder->GetList()->FindObject(step.c_str()));
    const TDirectory::TContext keep_current_folder;
    // The parent owns the new folder.
    folder = inner != nullptr ? inner : new TDirectoryFile(step.c_str(), step.c_str(), "", folder);
    check();
    if (folder->GetSeekDir() == 0)
      fail(ErrorCode::kFailed, "cannot make the folder of {}: {}", path, take_root_error());
  }
  return *folder;
}

TList& OutputFile::streamer_infos() { return file_->descriptions; }

void OutputFile::check() const {
  if (file_->write_errno == 0 && !file_->TestBit(TFile::kWriteError)) return;
  fail(ErrorCode::kFailed, "cannot write the output: {}",
       file_->write_errno != 0 ? std::generic_category().message(file_->write_errno) : take_root_error());
}

std::uint64_t OutputFile::close() {
  check();
  file_->closing = true;
  file_->Close();
  check();
  if (file_->TestBit(TFile::kReproducible)) erase_dates(name_, file_->first_record(), file_->GetEND());
  return file_->GetEND();
}

}  // namespace skimdex::rootio
