#include "rootio/skim/pointer_scan.h"

#include <algorithm>
#include <cctype>
#include <optional>

#include "rootio/root_cursor.h"

namespace skimdex::rootio {
namespace {

constexpr std::size_t kWord = 4;

class PointerScanner {
 public:
  PointerScanner(std::string_view raw_entry, std::uint32_t origin, ClassCatalog& catalog)
      : raw_entry_(raw_entry), origin_(origin), catalog_(catalog) {}

  EntryPointers scan(std::size_t at) {
    while (at + kWord <= raw_entry_.size()) {
      const std::uint32_t word = word_at(at);
      // For most words that are not positions, this wraps around and becomes large.
      const std::uint32_t target = (word & ~kClassTagFlag) - kPositionBias - origin_;
      if (word == kNewClassTag) {
        at = after_new_class(at);
      } else if (target >= at) {
        ++at;
      } else if ((word & kClassTagFlag) != 0) {
        at = after_class_reference(at, target);
      } else {
        found_.is_pinned |= std::ranges::binary_search(objects_, target);
        ++at;
      }
    }
    return std::move(found_);
  }

 private:
  [[nodiscard]] std::uint32_t word_at(std::size_t at) const {
    return load_big_endian<std::uint32_t>(raw_entry_.data() + at);
  }

  /// Returns the end of the bytes that a byte count just before `at` covers, if there is such a count.
  [[nodiscard]] std::optional<std::size_t> counted_end(std::size_t at) const {
    if (at < kWord || at > raw_entry_.size()) return std::nullopt;
    const std::size_t count = word_at(at - kWord) ^ kByteCountFlag;
    return count <= raw_entry_.size() - at ? std::optional(at + count) : std::nullopt;
  }

  [[nodiscard]] std::string_view class_name_at(std::size_t at) const {
    std::size_t end = at;
    while (end < raw_entry_.size() && std::isprint(static_cast<unsigned char>(raw_entry_[end])) != 0) ++end;
    return end < raw_entry_.size() && raw_entry_[end] == '\0' ? raw_entry_.substr(at, end - at) : std::string_view();
  }

  std::size_t after_new_class(std::size_t at) {
    const std::string_view name = class_name_at(at + kWord);
    const std::size_t members = at + kWord + name.size() + 1;
    const std::optional<std::size_t> end = counted_end(at);
    const bool is_counted = end && *end >= members;
    if (name.empty() || (!is_counted && !catalog_.describes(name))) return at + 1;
    class_positions_.push_back(at);
    found_.classes.push_back(name);
    if (!is_counted) return members;
    objects_.push_back(at - kWord);
    return catalog_.is_pointer_free(name) ? *end : members;
  }

  std::size_t after_class_reference(std::size_t at, std::size_t target) {
    const auto place = std::ranges::find(class_positions_, target);
    if (place == class_positions_.end()) return at + 1;
    // Ordinary data is very unlikely to hold a class's exact position between two byte counts that end together.
    const std::optional<std::size_t> end = counted_end(at);
    if (!end || counted_end(at + 2 * kWord) != end) {
      found_.is_pinned = true;
      return at + 1;
    }
    found_.class_references.push_back(static_cast<std::uint32_t>(at));
    objects_.push_back(at - kWord);
    return catalog_.is_pointer_free(found_.classes[place - class_positions_.begin()]) ? *end : at + kWord;
  }

  std::string_view raw_entry_;
  std::uint32_t origin_;
  ClassCatalog& catalog_;
  EntryPointers found_;
  /// The position of each of `found_.classes`.
  std::vector<std::size_t> class_positions_;
  /// The positions at which objects start, in ascending order.
  std::vector<std::size_t> objects_;
};

}  // namespace

EntryPointers scan_pointers(std::string_view raw_entry, std::uint32_t origin, ClassCatalog& catalog) {
  const std::size_t first = raw_entry.find("\xff\xff\xff\xff");
  return first == std::string_view::npos ? EntryPointers() : PointerScanner(raw_entry, origin, catalog).scan(first);
}

}  // namespace skimdex::rootio
