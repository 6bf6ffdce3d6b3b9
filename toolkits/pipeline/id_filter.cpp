#include "pipeline/id_filter.h"

#include <charconv>

#include "base/text.h"

namespace skimdex::pipeline {
namespace {

constexpr std::size_t kKeyBytesInField = 9;

void add_to_key(expr::Wide number, IdKey& key) {
  for (std::size_t byte = kKeyBytesInField; byte-- > 0;)
    key += static_cast<char>((number - expr::kMinInteger) >> (8 * byte));
}

/// Parses and removes one id from the start of `rest`, stopping at the dash of a range.
std::optional<IdKey> take_id(std::string_view& rest) {
  for (IdKey key;;) {
    const std::string_view part = rest.substr(0, rest.find_first_of(":, \t-", 1));
    const bool is_negative = part.starts_with('-');
    std::uint64_t size = 0;
    const auto read = std::from_chars(part.begin() + (is_negative ? 1 : 0), part.end(), size);
    const bool is_number = read.ec == std::errc() && read.ptr == part.end() && (!is_negative || size <= 1ULL << 63);
    if (!is_number && part != "max" && part != "min") return std::nullopt;
    add_to_key(part == "max"   ? expr::kMaxInteger
               : part == "min" ? expr::kMinInteger
               : is_negative   ? -expr::Wide{size}
                               : size,
               key);
    rest.remove_prefix(part.size());
    if (rest.empty() || rest[0] == '-' || trimmed(rest).starts_with("- ")) return key;
    rest = trimmed(rest.substr(1));
  }
}

IdFilter::Range range_of_ids(const std::string& text) {
  std::string_view rest = trimmed(text);
  const std::optional<IdKey> first = take_id(rest);
  std::optional<IdKey> last = first;
  if (first && !rest.empty()) last = take_id(rest = trimmed(trimmed(rest).substr(1)));
  if (!first || !last || !rest.empty() || first->size() != last->size())
    fail(ErrorCode::kBadRequest, "'{}' is not an id such as 7:2:15, or a range such as 7:2:15-7:3:max", text);
  if (*last < *first) fail(ErrorCode::kBadRequest, "the range {} ends before it starts", text);
  return {*first, *last, text};
}

}  // namespace

std::optional<IdKey> id_key_of(const Event& event) {
  IdKey key;
  std::list<FieldValue> members;
  for (const std::string& name : event.id) {
    const FieldValue* field = records::find_field(event, name, members);
    const std::optional<expr::Wide> number = field != nullptr ? records::integer_of(*field) : std::nullopt;
    if (!number) return std::nullopt;
    add_to_key(*number, key);
  }
  return key.empty() ? std::nullopt : std::optional(key);
}

IdFilter::IdFilter(std::vector<std::string> names, const std::vector<std::string>& ids)
    : names_(std::move(names)), was_found_(ids.size()) {
  std::ranges::transform(ids, std::back_inserter(ranges_), range_of_ids);
  std::ranges::stable_sort(ranges_, {}, &Range::first);
  for (const Range& range : ranges_) {
    if (range.first.size() != ranges_[0].first.size())
      fail(ErrorCode::kBadRequest, "the ids {} and {} differ in their number of fields", ranges_[0].text, range.text);
    max_last_ids_.push_back(max_last_ids_.empty() ? range.last : std::max(max_last_ids_.back(), range.last));
  }
  if (!names_.empty()) require_fields(names_);
}

void IdFilter::require_fields(const std::vector<std::string>& names) const {
  if (ranges_.empty() || ranges_[0].first.size() == names.size() * kKeyBytesInField) return;
  if (names.empty()) fail(ErrorCode::kBadRequest, "the events have no ids; name their fields, as in id: [run, event]");
  fail(ErrorCode::kBadRequest, "an id here has the fields {}, and {} does not fit", join_some(names), ranges_[0].text);
}

bool IdFilter::wants(const IdKey& key) {
  bool is_wanted = false;
  std::size_t end = std::ranges::upper_bound(ranges_, key, {}, &Range::first) - ranges_.begin();
  for (; end > 0 && max_last_ids_[end - 1] >= key; --end) {
    if (ranges_[end - 1].last >= key) was_found_[end - 1] = is_wanted = true;
  }
  return is_wanted;
}

void IdFilter::apply(records::EventBatch& batch) {
  if (names_.empty() && ranges_.empty()) return;
  for (const std::uint32_t row : std::exchange(batch.live, {})) {
    Event& event = batch.events[row];
    if (!names_.empty()) event.id = names_;
    require_fields(event.id);
    const std::optional<IdKey> key = ranges_.empty() ? IdKey() : id_key_of(event);
    if (!key) {
      batch.faults.push_back({row, fmt::format("its id needs integers in {}", join_some(event.id))});
    } else if (ranges_.empty() || wants(*key)) {
      batch.live.push_back(row);
    }
  }
}

std::vector<std::string> IdFilter::not_found() const {
  std::vector<std::string> texts;
  for (std::size_t i = 0; i < ranges_.size(); ++i) {
    if (!was_found_[i]) texts.push_back(ranges_[i].text);
  }
  return texts;
}

}  // namespace skimdex::pipeline
