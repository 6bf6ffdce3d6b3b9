#include "pack/view.h"

#include <algorithm>

#include "base/checksum.h"
#include "base/report.h"

namespace skimdex::pack {
namespace {

/// The final digit is the version of the format.
constexpr std::string_view kPackMagic = "SKXPACK1";

PackManifest read_pack_manifest(const storage::Store& store, std::uint64_t commit) {
  const std::unique_ptr<storage::Blob> blob = store.open(commit_object(commit));
  Cursor bytes(blob->read(0, blob->size()));
  const auto has_right_checksum = [&] {
    const auto stored = bytes.fixed<std::uint64_t>();
    return stored == checksum(bytes.rest());
  };
  if (blob->size() < 16 || !has_right_checksum()) {
    fail(ErrorCode::kDamaged, "{}/{} is damaged; `skimdex pack rebuild` makes it anew from the containers",
         store.address(), commit_object(commit));
  }
  if (bytes.take(kPackMagic.size()) != kPackMagic)
    fail(ErrorCode::kUnsupported, "the pack {} is of a later release", store.address());
  return decode<PackManifest>(bytes.rest());
}

std::uint32_t header_bytes_of(const MemberPlace& place, std::string_view name) {
  const std::uint32_t bytes = MemberName{place.kind(), name}.header_bytes();
  if (bytes > place.span()) fail(ErrorCode::kDamaged, "the look-up gives it no room");
  return bytes;
}

}  // namespace

std::string PackManifest::stored() const {
  const std::string content = std::string(kPackMagic) + encode(*this);
  return std::string(bytes_of(std::array{checksum(content)})) + content;
}

std::set<std::string> PackManifest::objects() const {
  std::set<std::string> all;
  for (const ContainerRecord& container : containers) all.insert(container.object);
  for (const TableRecord& table : tables) all.insert(table.object);
  return all;
}

std::string commit_object(std::uint64_t number) { return fmt::format("commits/{}", number); }

std::uint64_t latest_commit(const storage::Store& store) { return store.highest_number("commits"); }

PackView::PackView(std::shared_ptr<storage::Store> store, std::uint64_t commit, PackManifest manifest)
    : objects_(std::move(store)),
      commit_(commit),
      manifest_(std::move(manifest)),
      containers_(manifest_.containers.size()) {
  for (std::size_t i = 0; i < containers_.size(); ++i) containers_[i].number = manifest_.containers[i].number;
  for (const TableRecord& table : manifest_.tables) tables_.emplace_back(table, objects_);
}

std::shared_ptr<const PackView> PackView::latest(const std::shared_ptr<storage::Store>& store) {
  for (;;) {
    const std::uint64_t commit = latest_commit(*store);
    try {
      if (commit > 0) return std::make_shared<const PackView>(store, commit, read_pack_manifest(*store, commit));
      if (store->list("containers").empty()) throw NoPack(store->address());
      fail(ErrorCode::kDamaged, "{} has lost its commits; `skimdex pack rebuild` makes one from the containers",
           store->address());
    } catch (const Error&) {
      if (latest_commit(*store) == commit) throw;
    }
  }
}

std::optional<MemberPlace> PackView::find(MemberKey key, PlaceCheck check) const {
  for (std::size_t table = tables_.size(); table-- > 0;) {
    if (const std::optional<MemberPlace> place = tables_[table].find(key, check)) return place;
  }
  return std::nullopt;
}

std::vector<MemberPlace> PackView::places(std::size_t first_table) const {
  std::vector<MemberPlace> all;
  for (std::size_t table = first_table; table < tables_.size(); ++table) tables_[table].append_all(all);
  if (tables_.size() > first_table + 1) keep_latest(all);
  return all;
}

std::vector<ZipEntry> PackView::directory(const ContainerRecord& container) const {
  return zip_directory(objects_.size(container.object), [&](std::uint64_t offset, std::uint64_t size) {
    return std::string(objects_.read(container.object, offset, size).view);
  });
}

bool PackView::attempt(std::string_view name, std::vector<PackFault>& faults, const std::function<void()>& work) const {
  try {
    work();
    return true;
  } catch (const Error& error) {
    if ((error.code() != ErrorCode::kDamaged && error.code() != ErrorCode::kFailed) || is_outdated()) throw;
    faults.push_back({std::string(name), error.what()});
    return false;
  }
}

void PackView::for_each_entry(std::vector<PackFault>& faults, const RunOptions& run,
                              const MemberVisitor& visitor) const {
  for (std::uint64_t done = 0; const ContainerRecord& container : manifest_.containers) {
    throw_if_cancelled(run);
    std::vector<ZipEntry> entries;
    attempt(container.object, faults, [&] { entries = directory(container); });
    for (const ZipEntry& entry : entries) visitor(entry, place_of(entry, container.number));
    report_progress(run, "reading containers", ++done, manifest_.containers.size());
  }
}

void PackView::for_each_file(std::vector<PackFault>& faults, const RunOptions& run,
                             const MemberVisitor& visitor) const {
  const std::vector<MemberPlace> latest = places();
  for_each_entry(faults, run, [&](const ZipEntry& entry, const MemberPlace& place) {
    const auto found = std::ranges::lower_bound(latest, place.key, {}, &MemberPlace::key);
    if (found != latest.end() && *found == place && place.kind() != MemberKind::kRemoved) visitor(entry, place);
  });
}

std::size_t PackView::container_of(const MemberPlace& place) const {
  const auto found = std::ranges::lower_bound(containers_, place.container, {}, &Container::number);
  if (found == containers_.end() || found->number != place.container)
    fail(ErrorCode::kDamaged, "the look-up names a container that the pack lacks");
  return found - containers_.begin();
}

const std::string& PackView::object_of(const MemberPlace& place) const {
  return manifest_.containers[container_of(place)].object;
}

std::string_view PackView::copy(const MemberPlace& place, std::uint32_t skipped, std::uint32_t size,
                                const BufferProvider& get_buffer) const {
  const std::size_t index = container_of(place);
  return objects_.copy(manifest_.containers[index].object, containers_[index].cached_blob,
                       std::uint64_t{place.offset} + skipped, size, get_buffer);
}

void PackView::copy_data(const MemberPlace& place, std::string_view name, const BufferProvider& get_buffer) const {
  const std::uint32_t header_bytes = header_bytes_of(place, name);
  if (crc_of(copy(place, header_bytes, place.span() - header_bytes, get_buffer)) != place.crc)
    fail(ErrorCode::kDamaged, "it is damaged in {}: its checksum is wrong", object_of(place));
}

bool PackView::copy_small_file(std::string_view name, const BufferProvider& get_buffer) const {
  // The page's checksum can be skipped: a damaged or stale place fails the content's CRC, and so does a wrong kind.
  const MemberKey key = MemberKey::of(name);
  const std::optional<MemberPlace> place = find(key, PlaceCheck::kUnverified);
  if (!place || place->kind() != MemberKind::kSmall) return false;
  try {
    copy_data(*place, name, get_buffer);
    return true;
  } catch (const Error&) {
    // This verified search throws a better error if the look-up table is what is damaged.
    std::ignore = find(key);
    throw;
  }
}

std::string PackView::data(const MemberPlace& place, std::string_view name) const {
  std::string content;
  copy_data(place, name, string_buffer(content));
  return content;
}

void PackView::verify_header(const MemberPlace& place, const ZipEntry& entry) const {
  const std::string header = entry.header();
  std::string stored;
  if (copy(place, 0, header.size(), string_buffer(stored)) != header)
    fail(ErrorCode::kDamaged, "its header is damaged in {}; extract it, add it again, and compact", object_of(place));
}

PackObjects::Bytes PackView::unverified_data(const MemberPlace& place, std::uint32_t size) const {
  return objects_.read(object_of(place), std::uint64_t{place.offset} + place.span() - size, size);
}

LargeFile PackView::large_file(const MemberPlace& place, std::string_view name) const {
  auto file = decode<LargeFile>(data(place, name));
  if (!file.object.starts_with("large/") || std::ranges::count(file.object, '/') != 1)
    fail(ErrorCode::kDamaged, "it names {}, which is no large file of the pack", file.object);
  return file;
}

MemberData PackView::locate(const MemberPlace& place, std::string_view name) const {
  if (place.kind() == MemberKind::kLarge) {
    LargeFile file = large_file(place, name);
    return {std::move(file.object), 0, file.size, file.crc};
  }
  const std::uint32_t header_bytes = header_bytes_of(place, name);
  return {object_of(place), std::uint64_t{place.offset} + header_bytes, place.span() - header_bytes, place.crc, true};
}

std::uint64_t PackView::read(const MemberPlace& place, std::string_view name, const PieceSink& sink) const {
  if (place.kind() == MemberKind::kSmall) {
    const std::string content = data(place, name);
    sink(content);
    return content.size();
  }
  const LargeFile file = large_file(place, name);
  std::uint32_t crc = 0;
  for (std::uint64_t offset = 0; offset < file.size; offset += kPackPieceBytes) {
    const PackObjects::Bytes piece = objects_.read(file.object, offset, std::min(kPackPieceBytes, file.size - offset));
    crc = crc_of(piece.view, crc);
    sink(piece.view);
  }
  if (crc != file.crc) fail(ErrorCode::kDamaged, "it is damaged in {}: its checksum is wrong", file.object);
  return file.size;
}

}  // namespace skimdex::pack
