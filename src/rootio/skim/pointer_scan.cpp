#include "rootio/skim/pointer_scan.h"

#include <algorithm>
#include <cctype>
#include <optional>

#include "rootio/root_cursor.h"

namespace skimdex {
namespace {

/// Stored positions are this much too large, which leaves 0 and 1 for a null pointer and the cell's own object.
constexpr std::uint32_t kPositionBias = 2;
constexpr std::size_t kWord = 4;

class Scanner {
 public:
  Scanner(std::string_view cell, std::uint32_t origin, ClassCatalog& catalog)
      : cell_(cell), origin_(origin), catalog_(catalog) {}

  CellPointers scan(std::size_t at) {
    while (at + kWord <= cell_.size()) {
      const std::uint32_t word = word_at(at);
      // Wraps around, and so is large, for most words that are no position.
      const std::uint32_t target = (word & ~kClassTagMark) - kPositionBias - origin_;
      if (word == kNewClassTag) {
        at = after_new_class(at);
      } else if (target >= at) {
        ++at;
      } else if ((word & kClassTagMark) != 0) {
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
    return load_big_endian<std::uint32_t>(cell_.data() + at);
  }

  /// The end of what a byte count just before `at` covers, if one stands there.
  [[nodiscard]] std::optional<std::size_t> counted_end(std::size_t at) const {
    if (at < kWord || at > cell_.size()) return std::nullopt;
    const std::size_t count = word_at(at - kWord) ^ kByteCountMark;
    return count <= cell_.size() - at ? std::optional(at + count) : std::nullopt;
  }

  [[nodiscard]] std::string_view class_name_at(std::size_t at) const {
    std::size_t end = at;
    while (end < cell_.size() && std::isprint(static_cast<unsigned char>(cell_[end])) != 0) ++end;
    return end < cell_.size() && cell_[end] == '\0' ? cell_.substr(at, end - at) : std::string_view();
  }

  std::size_t after_new_class(std::size_t at) {
    const std::string_view name = class_name_at(at + kWord);
    const std::size_t members = at + kWord + name.size() + 1;
    const std::optional<std::size_t> end = counted_end(at);
    const bool is_counted = end && *end >= members;
    if (name.empty() || (!is_counted && !catalog_.describes(name))) return at + 1;
    class_places_.push_back(at);
    found_.classes.push_back(name);
    if (!is_counted) return members;
    objects_.push_back(at - kWord);
    return catalog_.is_pointer_free(name) ? *end : members;
  }

  std::size_t after_class_reference(std::size_t at, std::size_t target) {
    const auto place = std::ranges::find(class_places_, target);
    if (place == class_places_.end()) return at + 1;
    // Data do not by chance put the exact position of a class between two byte counts that end together.
    const std::optional<std::size_t> end = counted_end(at);
    if (!end || counted_end(at + 2 * kWord) != end) {
      found_.is_pinned = true;
      return at + 1;
    }
    found_.class_references.push_back(static_cast<std::uint32_t>(at));
    objects_.push_back(at - kWord);
    return catalog_.is_pointer_free(found_.classes[place - class_places_.begin()]) ? *end : at + kWord;
  }

  std::string_view cell_;
  std::uint32_t origin_;
  ClassCatalog& catalog_;
  CellPointers found_;
  /// In step with `found_.classes`.
  std::vector<std::size_t> class_places_;
  /// Where objects start, ascending.
  std::vector<std::size_t> objects_;
};

}  // namespace

CellPointers scan_pointers(std::string_view cell, std::uint32_t origin, ClassCatalog& catalog) {
  const std::size_t first = cell.find("\xff\xff\xff\xff");
  return first == std::string_view::npos ? CellPointers() : Scanner(cell, origin, catalog).scan(first);
}

}  // namespace skimdex
