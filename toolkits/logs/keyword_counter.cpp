#include "logs/keyword_counter.h"

#include <algorithm>
#include <cstring>

#include "base/fail.h"

namespace skimdex::logs {
namespace {

constexpr std::size_t kWidestGram = sizeof(std::uint32_t);
constexpr std::size_t kLongestStride = 16;
constexpr int kSlotBits = 15;

std::size_t slot_of(std::uint32_t gram) { return gram * 0x9E3779B1U >> (32 - kSlotBits); }

std::uint32_t gram_at(std::string_view text, std::size_t at, std::size_t width) {
  std::uint32_t gram = 0;
  text.copy(reinterpret_cast<char*>(&gram), width, at);
  return gram;
}

}  // namespace

struct KeywordCounter::Scan {
  std::string_view text;
  std::vector<LogCount>& counts;
  /// Holds, for each keyword, the end of its last occurrence and the end of that line.
  std::vector<std::pair<std::size_t, std::size_t>> ends;
};

KeywordCounter::KeywordCounter(std::vector<std::string> keywords) : keywords_(std::move(keywords)) {
  for (const std::string& keyword : keywords_) {
    if (keyword.empty() || keyword.find('\n') != std::string::npos)
      fail(ErrorCode::kBadRequest, "a keyword must not be empty, or hold a line feed");
  }
  for (std::size_t width = 1; width <= kWidestGram; ++width) {
    Prefilter filter{width, kLongestStride, std::vector<std::uint8_t>(1 << kSlotBits)};
    std::vector<std::uint32_t> own;
    for (std::uint32_t number = 0; number < keywords_.size(); ++number) {
      if (std::min(keywords_[number].size(), kWidestGram) != width) continue;
      own.push_back(number);
      filter.stride = std::min(filter.stride, keywords_[number].size() - width + 1);
    }
    for (std::uint32_t offset = filter.stride; offset-- > 0;) {
      for (const std::uint32_t number : own)
        filter.grams.push_back({gram_at(keywords_[number], offset, width), number, offset});
    }
    for (const Gram& gram : filter.grams) filter.may_match[slot_of(gram.bytes)] = 1;
    std::ranges::stable_sort(filter.grams, {}, &Gram::bytes);
    if (!own.empty()) prefilters_.push_back(std::move(filter));
  }
}

void KeywordCounter::verify(const Prefilter& filter, std::uint32_t bytes, std::size_t at, Scan& scan) const {
  auto gram = std::ranges::lower_bound(filter.grams, bytes, {}, &Gram::bytes);
  for (; gram != filter.grams.end() && gram->bytes == bytes; ++gram) {
    const std::string& keyword = keywords_[gram->keyword];
    auto& [end, line_end] = scan.ends[gram->keyword];
    if (at < end + gram->offset || !scan.text.substr(at - gram->offset).starts_with(keyword)) continue;
    end = at - gram->offset + keyword.size();
    LogCount& count = scan.counts[gram->keyword];
    ++count.occurrences;
    if (end <= line_end) continue;
    ++count.lines;
    line_end = scan.text.find('\n', end);
  }
}

void KeywordCounter::count(std::string_view lines, std::vector<LogCount>& counts) const {
  Scan scan{lines, counts};
  scan.ends.resize(keywords_.size());
  for (const Prefilter& filter : prefilters_) {
    const std::uint32_t mask = UINT32_MAX >> (8 * (kWidestGram - filter.width));
    const std::uint8_t* may_match = filter.may_match.data();
    const std::size_t stride = filter.stride;
    std::size_t at = 0;
    for (std::uint32_t gram = 0; at + kWidestGram <= lines.size(); at += stride) {
      std::memcpy(&gram, &lines[at], kWidestGram);
      if (may_match[slot_of(gram & mask)] != 0) [[unlikely]]
        verify(filter, gram & mask, at, scan);
    }
    for (; at + filter.width <= lines.size(); at += stride) verify(filter, gram_at(lines, at, filter.width), at, scan);
  }
}

}  // namespace skimdex::logs
