#include "logs/line_feeder.h"

#include <algorithm>
#include <ranges>

#include "base/fail.h"
#include "base/text.h"

namespace skimdex::logs {
namespace {

/// Names an unsupported encoding or compression, or returns "". Such a file would silently give counts of 0.
std::string_view unreadable_form_of(std::string_view start) {
  const auto has_zeros_from = [&](std::size_t first) {
    return start.size() >= 8 && std::ranges::all_of(std::views::iota(0U, 8U),
                                                    [&](unsigned i) { return (start[i] == '\0') == (i % 2 == first); });
  };
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff") || has_zeros_from(0) || has_zeros_from(1))
    return "UTF-16";
  return other_compression_of(start);
}

}  // namespace

bool is_plain_log(std::string_view start) {
  if (const std::string_view form = unreadable_form_of(start); !form.empty())
    fail(ErrorCode::kUnsupported, "it is {}; logs are UTF-8, plain or in gzip or zstd", form);
  return !is_gzip_or_zstd(start);
}

LineFeeder::LineFeeder(Visitor visitor, bool starts_mid_file)
    : visitor_(std::move(visitor)),
      knows_form_(starts_mid_file),
      is_at_start_(!starts_mid_file),
      has_line_feed_(starts_mid_file) {}

void LineFeeder::feed(std::string_view bytes) {
  if (!std::exchange(knows_form_, true) && !is_plain_log(bytes)) inflater_ = Inflater::for_start(bytes);
  if (!inflater_) return take_text(bytes);
  for (std::string_view text = inflater_->next(bytes); !text.empty(); text = inflater_->next(bytes)) take_text(text);
}

void LineFeeder::take_text(std::string_view text) {
  if (std::exchange(is_at_start_, false)) {
    if (!is_plain_log(text)) fail(ErrorCode::kUnsupported, "it is compressed twice");
    text = without_byte_order_mark(text);
  }
  const std::size_t first_end = text.find('\n');
  has_line_feed_ |= first_end != std::string_view::npos;
  if (!open_line_.empty() && first_end != std::string_view::npos) {
    visitor_(open_line_.append(text.substr(0, first_end + 1)));
    open_line_.clear();
    text.remove_prefix(first_end + 1);
  }
  const std::size_t whole = text.rfind('\n') + 1;
  visitor_(text.substr(0, whole));
  open_line_ += text.substr(whole);
  if (open_line_.size() <= kLongestLogLineBytes) return;
  require_usual_line_ends();
  fail(ErrorCode::kUnsupported, "it has a line of over {} MiB", kLongestLogLineBytes >> 20);
}

void LineFeeder::require_usual_line_ends() const {
  if (has_line_feed_ || trimmed(open_line_).find('\r') == std::string_view::npos) return;
  fail(ErrorCode::kUnsupported, "its lines end in CR alone, and not in LF; convert it, as with tr '\\r' '\\n'");
}

void LineFeeder::finish() {
  require_usual_line_ends();
  visitor_(open_line_);
  if (inflater_) inflater_->require_end();
}

}  // namespace skimdex::logs
