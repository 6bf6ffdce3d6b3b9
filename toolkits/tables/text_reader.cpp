#include "tables/text_reader.h"

#include <algorithm>
#include <cerrno>

#include "base/fail.h"

namespace skimdex::tables {
namespace {

constexpr std::size_t kCompressionMagicBytes = 10;
/// No encoding needs more bytes of UTF-8 than this for one input byte.
constexpr std::size_t kMaxGrowth = 4;

iconv_t open_converter(const std::string& encoding) {
  if (encoding.empty()) return nullptr;
  iconv_t converter = ::iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1)
    fail(ErrorCode::kBadRequest, "'{}' is no encoding that iconv knows, such as GBK, CP1252 or UTF-16", encoding);
  return converter;
}

}  // namespace

void require_encoding(const std::string& encoding) {
  if (!encoding.empty()) ::iconv_close(open_converter(encoding));
}

TextReader::TextReader(std::string name, ByteSource bytes, const std::string& encoding)
    : name_(std::move(name)),
      bytes_(std::move(bytes)),
      encoding_(encoding),
      converter_(open_converter(encoding), ::iconv_close) {}

std::optional<std::string_view> TextReader::next_decompressed() {
  if (!has_started_) {
    const std::optional<std::string_view> bytes = bytes_();
    has_ended_ = !bytes;
    start_ += bytes.value_or("");
    if (bytes && start_.size() < kCompressionMagicBytes && !start_.ends_with('\n')) return "";
    if (const std::string_view form = other_compression_of(start_); !form.empty()) {
      fail(ErrorCode::kBadRequest, "it is {}{}; a table is CSV or JSON, plain or in gzip or zstd", form,
           form == "ZIP" ? ", as a spreadsheet's own file is" : "");
    }
    inflater_ = Inflater::for_start(start_);
    unread_ = start_;
    has_started_ = true;
  }
  const std::string_view text = inflater_ ? inflater_->next(unread_) : std::exchange(unread_, {});
  if (!text.empty()) return text;
  if (const std::optional<std::string_view> bytes = has_ended_ ? std::nullopt : bytes_()) {
    unread_ = *bytes;
    return inflater_ ? inflater_->next(unread_) : std::exchange(unread_, {});
  }
  has_ended_ = true;
  if (inflater_) inflater_->require_end();
  return std::nullopt;
}

std::string_view TextReader::converted(std::string_view bytes) {
  unconverted_ += bytes;
  text_.resize(kMaxGrowth * (unconverted_.size() + 1));
  char* from = unconverted_.data();
  char* to = text_.data();
  std::size_t left = unconverted_.size();
  std::size_t room = text_.size();
  const bool is_wrong = ::iconv(converter_.get(), &from, &left, &to, &room) == SIZE_MAX && errno != EINVAL;
  text_.resize(text_.size() - room);
  lines_ += std::ranges::count(text_, '\n');
  if (is_wrong) fail(ErrorCode::kBadRequest, "line {} is not {}", lines_ + 1, encoding_);
  unconverted_.erase(0, unconverted_.size() - left);
  return text_;
}

std::optional<std::string_view> TextReader::next() try {
  const std::optional<std::string_view> bytes = next_decompressed();
  if (!bytes && !unconverted_.empty()) fail(ErrorCode::kBadRequest, "it ends within a character of {}", encoding_);
  return bytes && converter_ ? converted(*bytes) : bytes;
} catch (const Error& error) {
  if (error.code() != ErrorCode::kBadRequest && error.code() != ErrorCode::kDamaged) throw;
  fail(error.code(), "{}: {}", name_, error.what());
}

}  // namespace skimdex::tables
