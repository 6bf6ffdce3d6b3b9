#include "base/inflater.h"

#include <zlib-ng.h>
#include <zstd.h>

#include <algorithm>

#include "base/fail.h"

namespace skimdex::inline base {
namespace {

constexpr std::string_view kGzipMagic = "\x1f\x8b";
constexpr std::string_view kZstdMagic = "\x28\xb5\x2f\xfd";
/// pzstd starts with a frame that is to be skipped.
constexpr std::string_view kZstdSkippableMagic = "\x50\x2a\x4d\x18";

class GzipInflater final : public Inflater {
 public:
  GzipInflater() {
    if (zng_inflateInit2(&stream_, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
  }
  GzipInflater(const GzipInflater&) = delete;
  GzipInflater& operator=(const GzipInflater&) = delete;
  ~GzipInflater() override { zng_inflateEnd(&stream_); }

  std::string_view next(std::string_view& input) override {
    stream_.next_out = reinterpret_cast<std::uint8_t*>(output_.data());
    stream_.avail_out = output_.size();
    do {
      // Tapes and block devices pad with zeros.
      if (is_at_end_) input.remove_prefix(std::min(input.find_first_not_of('\0'), input.size()));
      if (is_at_end_ && input.empty()) break;
      if (is_at_end_) zng_inflateReset(&stream_);
      stream_.next_in = reinterpret_cast<const std::uint8_t*>(input.begin());
      stream_.avail_in = input.size();
      const int status = zng_inflate(&stream_, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
        fail(ErrorCode::kDamaged, "its gzip data are damaged");
      input.remove_prefix(input.size() - stream_.avail_in);
      is_at_end_ = status == Z_STREAM_END;
    } while (stream_.avail_out == output_.size() && !input.empty());
    return {output_.data(), output_.size() - stream_.avail_out};
  }

 private:
  zng_stream stream_{};
};

class ZstdInflater final : public Inflater {
 public:
  std::string_view next(std::string_view& input) override {
    ZSTD_outBuffer out{output_.data(), output_.size(), 0};
    do {
      if (is_at_end_ && input.empty()) break;
      ZSTD_inBuffer in{input.begin(), input.size(), 0};
      const std::size_t wanted = ZSTD_decompressStream(stream_.get(), &out, &in);
      if (ZSTD_isError(wanted) != 0)
        fail(ErrorCode::kDamaged, "its zstd data cannot be read: {}", ZSTD_getErrorName(wanted));
      input.remove_prefix(in.pos);
      is_at_end_ = wanted == 0;
    } while (out.pos == 0 && !input.empty());
    return {output_.data(), out.pos};
  }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> stream_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

}  // namespace

bool is_gzip_or_zstd(std::string_view start) {
  return start.starts_with(kGzipMagic) || start.starts_with(kZstdMagic) || start.starts_with(kZstdSkippableMagic);
}

std::string_view other_compression_of(std::string_view start) {
  if (start.starts_with("BZh") && start.substr(0, 10).ends_with("1AY&SY")) return "bzip2";
  if (start.starts_with("\xfd\x37zXZ")) return "xz";
  if (start.starts_with("\x04\x22\x4d\x18")) return "LZ4";
  return start.starts_with("PK\x03\x04") ? "ZIP" : "";
}

std::unique_ptr<Inflater> Inflater::for_start(std::string_view start) {
  if (start.starts_with(kGzipMagic)) return std::make_unique<GzipInflater>();
  return is_gzip_or_zstd(start) ? std::make_unique<ZstdInflater>() : nullptr;
}

void Inflater::require_end() const {
  if (!is_at_end_) fail(ErrorCode::kDamaged, "its compressed data are cut short");
}

}  // namespace skimdex::inline base
