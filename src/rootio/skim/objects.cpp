#include "rootio/skim/objects.h"

#include <TFile.h>
#include <TKey.h>

#include "base/checksum.h"
#include "base/text.h"
#include "rootio/provenance_objects.h"
#include "rootio/skim/join_messages.h"
#include "rootio/skim/object_sums.h"

namespace skimdex::rootio {
namespace {

/// Keys above this version hold two positions of 8 bytes each instead of 4.
constexpr int kWideKeyVersion = 1000;
constexpr int kWideKeyExtraBytes = 8;
/// A key's cycle has 15 bits.
constexpr std::size_t kMaxForms = 32'000;

class ObjectCopier {
 public:
  ObjectCopier(const std::vector<tasks::SourceObjects>& sources, std::span<const std::string> required,
               Destination& destination)
      : required_(required), destination_(destination) {
    for (const tasks::SourceObjects& objects : sources) {
      for (const std::string& path : objects.paths) ++objects_[path].files;
    }
  }

  void add(SourceFile& file, const std::string& address, const std::string& path) {
    Object& object = objects_.at(path);
    if (!object.failure.empty()) return;
    try {
      add_or_copy(file, address, path, object);
    } catch (const JoinError& error) {
      if (is_provenance(path) || any_glob_matches(required_, path))
        fail(ErrorCode::kUnsupported, "{}. Skim these files apart.", error.what());
      object.failure = fmt::format("{}: {}", address, error.what());
    }
  }

  void finish(std::vector<std::string>& notices) {
    std::vector<std::string> differing;
    for (const auto& [path, object] : objects_) {
      if (object.digests.size() > 1) differing.push_back(path);
      if (!object.failure.empty()) {
        notices.push_back(fmt::format("warning: {} is left out{}. {}", path,
                                      object.digests.empty() ? "" : " from this file on", object.failure));
      } else if (object.sum) {
        destination_.output.folder_of(path).WriteTObject(object.sum.get(), base_name(path).c_str());
      }
    }
    if (!differing.empty()) {
      notices.push_back(fmt::format("{} {} between the files; each form is kept, as a cycle of its own",
                                    join_some(differing), differing.size() == 1 ? "differs" : "differ"));
    }
    destination_.output.check();
  }

 private:
  struct Object {
    std::size_t files = 0;
    /// The object's class in the first file that has it, and that file's address.
    std::string type;
    std::string address;
    /// The first file decides whether the object is added up, or its distinct forms are copied.
    std::unique_ptr<TObject> sum;
    std::set<std::string> digests;
    std::string failure;
  };

  void add_or_copy(SourceFile& file, const std::string& address, const std::string& path, Object& object) {
    TKey& key = file.key(path);
    if (key.GetNbytes() < key.GetKeylen() || std::cmp_greater(key.GetNbytes(), file.source().stamp.size_bytes))
      fail(ErrorCode::kDamaged, "the object {} cannot be read", path);
    std::string stored(key.GetNbytes() - key.GetKeylen(), '\0');
    file.read_at(key.GetSeekKey() + key.GetKeylen(), stored);
    if (object.type.empty()) {
      object.type = key.GetClassName();
      object.address = address;
      if (object.files > 1) object.sum = read_summand(file, key, stored);
      if (object.sum) return;
    }
    if (object.type != key.GetClassName()) {
      throw JoinError(
          fmt::format("{} is a {} here, and a {} in {}", path, key.GetClassName(), object.type, object.address));
    }
    if (!object.sum) return copy(file, address, digest(stored), path, object);
    if (const std::unique_ptr<TObject> more = read_summand(file, key, stored); more && add_to(*object.sum, *more))
      return;
    throw JoinError(is_histogram_class(object.type)
                        ? fmt::format("the histogram {} has other bins than in {}", path, object.address)
                        : fmt::format("{} has other bins or members than in {}", path, object.address));
  }

  /// `form` is the digest of the object's stored bytes.
  void copy(SourceFile& file, const std::string& address, std::string form, const std::string& path, Object& object) {
    TKey& key = file.key(path);
    if (object.digests.contains(form)) return;
    if (object.digests.size() == kMaxForms) throw JoinError(fmt::format("{} has over {} forms", path, kMaxForms));
    if (std::exchange(described_address_, address) != address)
      destination_.catalog.enter_source(encode_streamer_infos(file.file()), address);
    destination_.catalog.require_consistent(object.type, path);
    if (key.GetVersion() > kWideKeyVersion)
      key.SetTitle((key.GetTitle() + std::string(kWideKeyExtraBytes, ' ')).c_str());
    // The folder owns the new key.
    auto* written = new TKey(&destination_.output.folder_of(path), key, 0);
    if (written->GetKeylen() != key.GetKeylen() || written->WriteFile(written->GetCycle()) <= 0) {
      destination_.output.check();
      fail(ErrorCode::kUnsupported, "the object {} cannot be copied as it is stored; leave it out with --carry {}",
           path, shell_quoted('!' + path));
    }
    object.digests.insert(std::move(form));
  }

  std::span<const std::string> required_;
  Destination& destination_;
  std::map<std::string, Object> objects_;
  /// The source whose classes the catalog was given last.
  std::string described_address_;
};

}  // namespace

void copy_objects(const std::vector<tasks::SourceObjects>& sources, std::span<const std::string> required,
                  Destination& destination, const Heartbeat& heartbeat, std::vector<std::string>& notices) {
  ObjectCopier copier(sources, required, destination);
  for (const tasks::SourceObjects& objects : sources) {
    heartbeat();
    read_source_or_stub(objects.source, objects.stub, heartbeat, [&](SourceFile& file) {
      for (const std::string& path : objects.paths) copier.add(file, objects.source.address, path);
    });
  }
  copier.finish(notices);
}

}  // namespace skimdex::rootio
