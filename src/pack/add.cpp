// Adds files to a pack, and optionally deletes the originals.
#include <unistd.h>

#include <algorithm>

#include "base/checksum.h"
#include "base/report.h"
#include "base/waiting.h"
#include "pack/change.h"
#include "pack/originals.h"

namespace skimdex {
namespace {

constexpr std::uint64_t kMinContainerBytes = 10'000;
constexpr std::uint64_t kMaxContainerBytes = 1 << 30;

pack::LargeFile copy_large_file(pack::OriginalReader& reader, pack::NewObjects& objects, const std::string& name,
                                const RunOptions& run) {
  // Keep the file's name, since other tools go by its extension. Drop a name that is too long.
  std::string suffix = "-" + name.substr(name.rfind('/') + 1);
  if (suffix.size() > 200) suffix.clear();
  const auto [object, upload] = objects.start("large", suffix);
  pack::LargeFile file{object, reader.bytes_left()};
  for (std::string piece; reader.bytes_left() > 0; upload->append(piece)) {
    throw_if_cancelled(run);
    reader.read(std::min(reader.bytes_left(), pack::kPackPieceBytes), piece);
    file.crc = crc_of(piece, file.crc);
  }
  reader.require_unchanged();
  objects.publish(object, *upload);
  return file;
}

/// Runs `work`. If the original is unreadable or has changed, reports a fault ending in `outcome` and returns false.
template <typename Work>
bool succeeds_on(const pack::Original& original, std::string_view outcome, PackReport& report, const Work& work) {
  try {
    work();
    return true;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kSourceChanged) throw;
    report.faults.push_back({original.path, fmt::format("{}{}", error.what(), outcome)});
    return false;
  }
}

void remove_original(const pack::Original& original, const Pack& pack) {
  pack::OriginalReader reader(original.path);
  std::string original_bytes;
  bool is_equal = true;
  pack.read(original.name, [&](std::string_view piece) {
    reader.read(std::min(piece.size(), reader.bytes_left()), original_bytes);
    is_equal &= original_bytes == piece;
  });
  if (!is_equal || reader.bytes_left() > 0) fail(ErrorCode::kSourceChanged, "it differs from its copy");
  reader.require_unchanged();
  if (::unlink(original.path.c_str()) != 0)
    fail(ErrorCode::kSourceChanged, "it cannot be removed: {}", std::generic_category().message(errno));
}

}  // namespace

PackReport add_to_pack(const std::string& address, const std::vector<std::string>& paths, const PackOptions& options,
                       const RunOptions& run) {
  const ScopedWaitCallback cancellable(run);
  if (options.container_bytes != 0 &&
      (options.container_bytes < kMinContainerBytes || options.container_bytes > kMaxContainerBytes))
    fail(ErrorCode::kBadRequest, "a container has from 10 kB to 1 GiB");
  // The cache is off, so that originals are compared with what the store really holds.
  const RunOptions uncached{.cache = {.enabled = false}};
  const std::shared_ptr<storage::Store> store = storage::open_store(address, uncached.cache);
  PackReport report;
  std::vector<pack::Original> originals = pack::find_originals(paths, *store, report.faults, run);
  pack::ensure_pack_exists(*store);
  const std::uint64_t usual_bytes = pack::PackView::latest(store)->manifest().container_bytes;
  const std::uint64_t limit = options.container_bytes > 0 ? options.container_bytes : usual_bytes;

  pack::NewObjects objects(*store);
  pack::ContainerWriter writer(objects, limit);
  std::string data;
  const auto add_one = [&](const pack::Original& original) {
    pack::OriginalReader reader(original.path);
    const std::uint64_t size = reader.bytes_left();
    const pack::MemberName member{size > limit / 2 ? pack::MemberKind::kLarge : pack::MemberKind::kSmall,
                                  original.name};
    if (member.kind == pack::MemberKind::kLarge) {
      data = encode(copy_large_file(reader, objects, original.name, run));
    } else {
      reader.read(size, data);
      reader.require_unchanged();
    }
    const auto changed_s = static_cast<std::uint32_t>(std::clamp<time_t>(reader.status().st_mtime, 0, UINT32_MAX));
    writer.add({member.entry_name(), static_cast<std::uint32_t>(data.size()), crc_of(data), changed_s,
                reader.status().st_mode & 0777},
               data);
    ++report.files;
    report.bytes += size;
  };
  for (std::uint64_t done = 0; pack::Original& original : originals) {
    throw_if_cancelled(run);
    if (!succeeds_on(original, "", report, [&] { add_one(original); })) original.path.clear();
    report_progress(run, "packing", ++done, originals.size());
  }
  if (report.files > 0) pack::commit_members(store, objects, writer, options.container_bytes, run);
  if (!options.remove_sources) return report;

  std::erase_if(originals, [](const pack::Original& original) { return original.path.empty(); });
  const Pack pack = Pack::open(address, uncached);
  for (std::uint64_t done = 0; const pack::Original& original : originals) {
    throw_if_cancelled(run);
    succeeds_on(original, ", and so stays", report, [&] { remove_original(original, pack); });
    report_progress(run, "removing originals", ++done, originals.size());
  }
  return report;
}

}  // namespace skimdex
