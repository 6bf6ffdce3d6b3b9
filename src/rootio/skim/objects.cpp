#include "rootio/skim/objects.h"

#include <TClass.h>
#include <TFile.h>
#include <TFileMergeInfo.h>
#include <TH1.h>
#include <TKey.h>

#include <filesystem>

#include "base/checksum.h"
#include "rootio/skim/read_source.h"

namespace skimdex::rootio {
namespace {

/// Keys above this version hold two positions of 8 bytes each instead of 4.
constexpr int kWideKeyVersion = 1000;
constexpr int kWideKeyExtraBytes = 8;

TKey& key_at(TFile& file, const std::string& path) {
  TDirectory* folder = file.GetDirectory(std::filesystem::path(path).parent_path().c_str());
  TKey* key = folder != nullptr ? folder->GetKey(base_name(path).c_str()) : nullptr;
  if (key == nullptr) fail(ErrorCode::kDamaged, "the object {} cannot be read", path);
  return *key;
}

bool is_histogram(std::string_view type) {
  return type.starts_with("TH1") || type.starts_with("TH2") || type.starts_with("TH3") || type.starts_with("TProfile");
}

bool has_same_bins(const TAxis& a, const TAxis& b) {
  const auto edges = [](const TAxis& axis) {
    return std::span(axis.GetXbins()->GetArray(), axis.GetXbins()->GetSize());
  };
  // ROOT matches labelled bins by their labels.
  return (a.GetLabels() != nullptr && b.GetLabels() != nullptr) ||
         (a.GetNbins() == b.GetNbins() && a.GetXmin() == b.GetXmin() && a.GetXmax() == b.GetXmax() &&
          std::ranges::equal(edges(a), edges(b)));
}

class ObjectCopier {
 public:
  explicit ObjectCopier(Destination& destination) : destination_(destination) {}

  void add(SourceFile& file, const std::string& address, const std::string& path) {
    TKey& key = key_at(file.file(), path);
    Object& object = objects_.try_emplace(path, key.GetClassName(), address).first->second;
    if (object.type != key.GetClassName()) {
      fail(ErrorCode::kUnsupported, "{} is a {} here, and a {} in {}", path, key.GetClassName(), object.type,
           object.address);
    }
    is_histogram(object.type) ? add_histogram(key, path, object) : copy(file, address, key, path, object);
  }

  void finish(std::vector<std::string>& notices) {
    for (const auto& [path, object] : objects_) {
      if (object.sum) destination_.output.folder_of(path).WriteTObject(object.sum.get(), base_name(path).c_str());
      if (object.digests.size() < 2) continue;
      notices.push_back(fmt::format("{} differs between the files; each form is kept, as a cycle of its own", path));
    }
    destination_.output.check();
  }

 private:
  struct Object {
    /// The object's class in the first file that has it, and that file's address.
    std::string type;
    std::string address;
    std::unique_ptr<TH1> sum;
    std::set<std::string> digests;
  };

  static void add_histogram(TKey& key, const std::string& path, Object& object) {
    load_histogram_classes();
    take_root_error();
    std::unique_ptr<TH1> histogram(static_cast<TH1*>(key.ReadObj()));
    if (!histogram) fail(ErrorCode::kDamaged, "the histogram {} cannot be read: {}", path, take_root_error());
    histogram->SetDirectory(nullptr);
    if (!object.sum) {
      object.sum = std::move(histogram);
      return;
    }
    TList more;
    more.Add(histogram.get());
    const bool fits = has_same_bins(*object.sum->GetXaxis(), *histogram->GetXaxis()) &&
                      has_same_bins(*object.sum->GetYaxis(), *histogram->GetYaxis()) &&
                      has_same_bins(*object.sum->GetZaxis(), *histogram->GetZaxis());
    TFileMergeInfo no_options(nullptr);
    if (fits && object.sum->IsA()->GetMerge()(object.sum.get(), &more, &no_options) != -1) return;
    fail(ErrorCode::kUnsupported, "the histogram {} has other bins than in {}. Skim these files apart.", path,
         object.address);
  }

  void copy(SourceFile& file, const std::string& address, TKey& key, const std::string& path, Object& object) {
    if (key.GetNbytes() < key.GetKeylen() || std::cmp_greater(key.GetNbytes(), file.source().stamp.size_bytes)) {
      fail(ErrorCode::kDamaged, "the object {} cannot be read", path);
    }
    std::string bytes(key.GetNbytes() - key.GetKeylen(), '\0');
    file.read_at(key.GetSeekKey() + key.GetKeylen(), bytes);
    if (!object.digests.insert(digest(bytes)).second) return;
    destination_.catalog.enter_source(encode_streamer_infos(file.file()), address);
    destination_.catalog.require_consistent(object.type, path);
    if (key.GetVersion() > kWideKeyVersion)
      key.SetTitle((key.GetTitle() + std::string(kWideKeyExtraBytes, ' ')).c_str());
    // The folder owns the new key.
    auto* written = new TKey(&destination_.output.folder_of(path), key, 0);
    if (written->GetKeylen() != key.GetKeylen() || written->WriteFile() <= 0) {
      destination_.output.check();
      fail(ErrorCode::kUnsupported, "the object {} cannot be copied as it is stored", path);
    }
  }

  Destination& destination_;
  std::map<std::string, Object> objects_;
};

}  // namespace

void copy_objects(const std::vector<tasks::SourceObjects>& sources, Destination& destination,
                  const Heartbeat& heartbeat, std::vector<std::string>& notices) {
  ObjectCopier copier(destination);
  for (const tasks::SourceObjects& objects : sources) {
    heartbeat();
    read_source_or_stub(objects.source, objects.stub, heartbeat, [&](SourceFile& file) {
      for (const std::string& path : objects.paths) copier.add(file, objects.source.address, path);
    });
  }
  copier.finish(notices);
}

}  // namespace skimdex::rootio
