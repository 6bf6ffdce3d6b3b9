#include "rootio/skim/cell_batch.h"

#include <fcntl.h>
#include <zstd.h>

#include <array>
#include <fstream>

#include "base/checksum.h"

namespace skimdex {
namespace {

constexpr std::string_view kMagic = "SKXCELL1";
constexpr int kZstdLevel = 1;

/// Stands before each compressed chunk. One with no chunk ends the file.
struct FrameHeader {
  std::uint64_t packed_bytes = 0;
  std::uint64_t plain_bytes = 0;
  std::uint64_t plain_checksum = 0;
  std::uint64_t own_checksum = 0;

  [[nodiscard]] std::uint64_t checksum_of_fields() const {
    return checksum(bytes_of(std::array{packed_bytes, plain_bytes, plain_checksum}));
  }
};

void write_header(const Descriptor& file, FrameHeader header, const std::string& path) {
  header.own_checksum = header.checksum_of_fields();
  write_all(file, bytes_of(std::span(&header, 1)), path);
}

}  // namespace

BatchWriter::BatchWriter(std::string path)
    : path_(std::move(path)), file_(open_file(path_, O_WRONLY | O_CREAT | O_TRUNC)) {
  write_all(file_, kMagic, path_);
}

void BatchWriter::add(const CellChunk& chunk) {
  const std::string plain = encode(chunk);
  Buffer<char> packed(ZSTD_compressBound(plain.size()));
  const std::size_t size = ZSTD_compress(packed.data(), packed.size(), plain.data(), plain.size(), kZstdLevel);
  if (ZSTD_isError(size) != 0) fail(ErrorCode::kFailed, "cannot compress events: {}", ZSTD_getErrorName(size));
  write_header(file_, {size, plain.size(), checksum(plain)}, path_);
  write_all(file_, {packed.data(), size}, path_);
}

void BatchWriter::finish() { write_header(file_, {}, path_); }

void read_batch(const std::string& path, const std::function<void(CellChunk&)>& on_chunk) {
  std::ifstream file(path, std::ios::binary);
  if (!file) fail_errno("open", path);
  const auto require = [&](bool holds) {
    if (!holds) fail(ErrorCode::kDamaged, "the scratch file {} is damaged", path);
  };
  const auto read = [&](std::size_t size) {
    Buffer<char> bytes(size);
    require(file.read(bytes.data(), static_cast<std::streamsize>(size)).good());
    return bytes;
  };
  const auto read_chunk = [&](const FrameHeader& header) {
    const Buffer<char> packed = read(header.packed_bytes);
    Buffer<char> plain(header.plain_bytes);
    require(ZSTD_decompress(plain.data(), plain.size(), packed.data(), packed.size()) == plain.size() &&
            checksum(bytes_of(plain)) == header.plain_checksum);
    return decode<CellChunk>(bytes_of(plain));
  };

  require(bytes_of(read(kMagic.size())) == kMagic);
  while (true) {
    const auto header = Cursor(bytes_of(read(sizeof(FrameHeader)))).fixed<FrameHeader>();
    require(header.own_checksum == header.checksum_of_fields());
    if (header.packed_bytes == 0) return;
    CellChunk chunk = read_chunk(header);
    on_chunk(chunk);
  }
}

}  // namespace skimdex
