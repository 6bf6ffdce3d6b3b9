#include "logs/line_feeder.h"

#include <zlib-ng.h>
#include <zstd.h>

#include <algorithm>
#include <ranges>

#include "base/buffer.h"
#include "base/fail.h"
#include "base/text.h"

namespace skimdex {

/// Both kinds take several streams, one after the other.
class Inflater {
 public:
  virtual ~Inflater() = default;

  /// Takes some of `input`, and returns the text so far. It is empty only once all is taken and given.
  virtual std::string_view next(std::string_view& input) = 0;
  [[nodiscard]] bool is_at_end() const { return is_at_end_; }

 protected:
  Buffer<char> text_{kLogBlockBytes};
  bool is_at_end_ = false;
};

namespace {

constexpr std::string_view kGzipStart = "\x1f\x8b";
constexpr std::string_view kZstdStart = "\x28\xb5\x2f\xfd";
/// pzstd starts with a frame that is to be skipped.
constexpr std::string_view kSkippedZstdStart = "\x50\x2a\x4d\x18";

class GzipInflater final : public Inflater {
 public:
  GzipInflater() {
    if (zng_inflateInit2(&stream_, MAX_WBITS + 16) != Z_OK) throw std::bad_alloc();
  }
  GzipInflater(const GzipInflater&) = delete;
  GzipInflater& operator=(const GzipInflater&) = delete;
  ~GzipInflater() override { zng_inflateEnd(&stream_); }

  std::string_view next(std::string_view& input) override {
    stream_.next_out = reinterpret_cast<std::uint8_t*>(text_.data());
    stream_.avail_out = text_.size();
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
    } while (stream_.avail_out == text_.size() && !input.empty());
    return {text_.data(), text_.size() - stream_.avail_out};
  }

 private:
  zng_stream stream_{};
};

class ZstdInflater final : public Inflater {
 public:
  std::string_view next(std::string_view& input) override {
    ZSTD_outBuffer out{text_.data(), text_.size(), 0};
    do {
      if (is_at_end_ && input.empty()) break;
      ZSTD_inBuffer in{input.begin(), input.size(), 0};
      const std::size_t wanted = ZSTD_decompressStream(stream_.get(), &out, &in);
      if (ZSTD_isError(wanted) != 0)
        fail(ErrorCode::kDamaged, "its zstd data cannot be read: {}", ZSTD_getErrorName(wanted));
      input.remove_prefix(in.pos);
      is_at_end_ = wanted == 0;
    } while (out.pos == 0 && !input.empty());
    return {text_.data(), out.pos};
  }

 private:
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> stream_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

/// Empty if there is none. Keywords would never match in these, and the count would be 0 with no word of why.
std::string_view unreadable_form_of(std::string_view start) {
  const auto has_zeros_from = [&](std::size_t first) {
    return start.size() >= 8 && std::ranges::all_of(std::views::iota(0U, 8U),
                                                    [&](unsigned i) { return (start[i] == '\0') == (i % 2 == first); });
  };
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff") || has_zeros_from(0) || has_zeros_from(1))
    return "UTF-16";
  if (start.starts_with("BZh") && start.find("1AY&SY", 4) == 4) return "bzip2";
  if (start.starts_with("\xfd\x37zXZ")) return "xz";
  if (start.starts_with("\x04\x22\x4d\x18")) return "LZ4";
  return start.starts_with("PK\x03\x04") ? "ZIP" : "";
}

}  // namespace

bool is_plain_log(std::string_view start) {
  if (const std::string_view form = unreadable_form_of(start); !form.empty())
    fail(ErrorCode::kUnsupported, "it is {}; logs are UTF-8, plain or in gzip or zstd", form);
  return !start.starts_with(kGzipStart) && !start.starts_with(kZstdStart) && !start.starts_with(kSkippedZstdStart);
}

LineFeeder::LineFeeder(Visitor visitor, bool is_amid_file)
    : visitor_(std::move(visitor)), knows_form_(is_amid_file), is_at_start_(!is_amid_file) {}
LineFeeder::~LineFeeder() = default;

void LineFeeder::feed(std::string_view bytes) {
  if (!std::exchange(knows_form_, true) && !is_plain_log(bytes)) {
    inflater_ = bytes.starts_with(kGzipStart) ? std::unique_ptr<Inflater>(std::make_unique<GzipInflater>())
                                              : std::make_unique<ZstdInflater>();
  }
  if (!inflater_) return take_text(bytes);
  for (std::string_view text = inflater_->next(bytes); !text.empty(); text = inflater_->next(bytes)) take_text(text);
}

void LineFeeder::take_text(std::string_view text) {
  if (std::exchange(is_at_start_, false)) {
    if (!is_plain_log(text)) fail(ErrorCode::kUnsupported, "it is compressed twice");
    text = without_byte_order_mark(text);
  }
  const std::size_t first_end = text.find('\n');
  if (!open_line_.empty() && first_end != std::string_view::npos) {
    visitor_(open_line_.append(text.substr(0, first_end + 1)));
    open_line_.clear();
    text.remove_prefix(first_end + 1);
  }
  const std::size_t whole = text.rfind('\n') + 1;
  visitor_(text.substr(0, whole));
  open_line_ += text.substr(whole);
  if (open_line_.size() > kLongestLogLineBytes)
    fail(ErrorCode::kUnsupported, "it has a line of over {} MiB", kLongestLogLineBytes >> 20);
}

void LineFeeder::finish() {
  visitor_(open_line_);
  if (inflater_ && !inflater_->is_at_end()) fail(ErrorCode::kDamaged, "its compressed data are cut short");
}

}  // namespace skimdex
