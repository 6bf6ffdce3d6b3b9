#include "tag_index/object.h"

#include <array>

#include "base/checksum.h"

namespace skimdex::tag_index {
namespace {

constexpr std::size_t kAlignment = 64;
constexpr std::size_t kHeaderBytes = 16;
constexpr std::size_t kTrailerBytes = sizeof(Section) + sizeof(std::uint64_t);

template <typename T>
std::string raw(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace

ObjectWriter::ObjectWriter(std::unique_ptr<storage::Upload> upload, std::string_view magic)
    : upload_(std::move(upload)), header_(std::string(magic) + raw(kFormatVersion) + raw(std::uint32_t{0})) {
  place(header_);
}

std::uint64_t ObjectWriter::place(std::string_view bytes) {
  static constexpr std::array<char, kAlignment> kZeros{};
  const std::uint64_t offset = size_;
  const std::size_t padding = -bytes.size() % kAlignment;
  upload_->append(bytes);
  upload_->append({kZeros.data(), padding});
  size_ += bytes.size() + padding;
  return offset;
}

Section ObjectWriter::add(std::string_view bytes) { return {place(bytes), bytes.size(), checksum(bytes)}; }

void ObjectWriter::append_root(std::string_view root) {
  const std::string pointer = raw(add(root));
  upload_->append(pointer + raw(checksum(header_ + pointer)));
  size_ += kTrailerBytes;
}

bool ObjectWriter::finish(std::string_view root) {
  append_root(root);
  return upload_->publish();
}

bool ObjectWriter::finish_as_replacement(std::string_view root) {
  append_root(root);
  return upload_->replace();
}

ObjectReader::ObjectReader(const storage::Store& store, const std::string& name, std::string_view magic)
    : ObjectReader(store.address() + "/" + name, magic == kManifestMagic ? store.hold(name) : store.open(name), magic) {
}

ObjectReader::ObjectReader(std::string address, std::unique_ptr<storage::Blob> blob, std::string_view magic)
    : address_(std::move(address)), blob_(std::move(blob)) {
  require(blob_->size() >= kHeaderBytes + kTrailerBytes, "it is cut short");
  const std::string_view header = blob_->read(0, kHeaderBytes);
  const std::string_view trailer = blob_->read(blob_->size() - kTrailerBytes, kTrailerBytes);
  Cursor in(header);
  require(in.take(magic.size()) == magic, "it does not start as it should");
  format_ = in.fixed<std::uint32_t>();
  const auto features = in.fixed<std::uint32_t>();
  in = Cursor(trailer);
  const auto pointer = in.fixed<Section>();
  require_checksum(in.fixed<std::uint64_t>() == checksum(std::string(header) + raw(pointer)),
                   "it is cut short or overwritten");
  if (format_ == 0 || format_ > kFormatVersion || features != 0) {
    fail(ErrorCode::kUnsupported, "{} has format {} with features {:#x}; it needs a newer skimdex", address_, format_,
         features);
  }
  root_ = read(pointer);
}

std::string_view ObjectReader::read_again(const Section& section) const {
  require(section.offset <= blob_->size() && section.size <= blob_->size() - section.offset && section.offset % 8 == 0,
          "a section lies outside it");
  return blob_->read(section.offset, section.size);
}

std::string_view ObjectReader::read(const Section& section) const {
  const std::string_view bytes = read_again(section);
  require_checksum(checksum(bytes) == section.checksum, "a checksum does not match");
  return bytes;
}

void ObjectReader::fail_damaged(std::string_view what) const { throw damage_error(address_, what); }

Error damage_error(std::string_view address, std::string_view what) {
  return {ErrorCode::kDamaged,
          fmt::format("{} is damaged: {}; restore it, or index the files into a new dataset", address, what)};
}

}  // namespace skimdex::tag_index
