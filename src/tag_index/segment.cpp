#include "tag_index/segment.h"

#include <numeric>

#include "base/checksum.h"

namespace skimdex::tag_index {
namespace {

using Sort = Coding::Sort;

template <typename Real>
std::optional<KeyRange> real_keys_in(const Interval& interval, const ColumnRecord& record) {
  const Coding coding = record.coding;
  constexpr Real kInfinity = std::numeric_limits<Real>::infinity();
  const KeyRange numbers{std::max(record.least, coding.key_of_real(-kInfinity)),
                         std::min(record.greatest, coding.key_of_real(kInfinity))};
  return keys_in(interval, numbers, [coding](Key key) { return expr::Exact{coding.real_of_key<Real>(key)}; });
}

template <typename Elements, typename FromKey>
expr::Value decoded(const Buffer<Key>& keys, FromKey from_key) {
  Elements elements(keys.size());
  std::ranges::transform(keys, elements.begin(), from_key);
  return {.data = std::move(elements)};
}

bool are_consecutive(std::span<const std::uint32_t> rows) {
  return !rows.empty() && rows.back() - rows.front() + 1 == rows.size();
}

std::vector<ObjectReader> only(ObjectReader object) {
  std::vector<ObjectReader> objects;
  objects.push_back(std::move(object));
  return objects;
}

}  // namespace

StoredColumn::StoredColumn(const ObjectReader& object, std::uint32_t rows, ColumnRecord record,
                           const StoredColumn* lengths)
    : object_(object),
      blocks_(blocks_for(rows)),
      record_(std::move(record)),
      lengths_(lengths),
      keys_(object, record_.keys, blocks_),
      values_(object, record_.values) {
  const int max_shift = record_.coding.sort == Sort::kFloat ? FLT_MANT_DIG - 1 : DBL_MANT_DIG - 1;
  object.require(record_.coding.sort <= Sort::kText && record_.coding.shift <= max_shift,
                 "a column has no known coding");
  object.require(record_.least <= record_.greatest || record_.count == 0, "a column's range goes backwards");
  for (std::uint32_t block = 0; block < blocks_; ++block) {
    const expr::Wide rows_here = std::min(kBlockRows, rows - block * kBlockRows);
    const Key shortest = lengths != nullptr ? lengths->keys().info(block).least : 1;
    const Key longest = lengths != nullptr ? lengths->keys().info(block).greatest : 1;
    const expr::Wide count = keys_.info(block).count;
    object.require(count >= (rows_here - 1) * shortest + longest && count <= rows_here * longest,
                   "a block has the wrong number of values");
  }
  if (!record_.sketch) return;
  object.require(record_.sketch->bounds.size() <= UINT8_MAX, "a sketch has too many buckets");
  sketch_.emplace(object, record_.sketch->buckets, blocks_);
}

std::optional<KeyRange> StoredColumn::keys_in(const Interval& interval) const {
  if (record_.coding.sort == Sort::kFloat) return real_keys_in<float>(interval, record_);
  if (record_.coding.sort == Sort::kDouble) return real_keys_in<double>(interval, record_);
  const expr::Exact bias = record_.coding.sort == Sort::kSigned ? Coding::kBias : 0;
  return skimdex::tag_index::keys_in(interval, {record_.least, record_.greatest},
                                     [bias](Key key) { return static_cast<expr::Exact>(key) - bias; });
}

std::optional<KeyRange> StoredColumn::keys_of(std::string_view text) const {
  const std::vector<std::string_view>& texts = dictionary();
  const auto found = std::ranges::lower_bound(texts, text);
  if (found == texts.end() || *found != text) return std::nullopt;
  const Key key = found - texts.begin();
  return KeyRange{key, key};
}

const StoredColumn::Tail* StoredColumn::tail_with(KeyRange range) const {
  for (const TailInfo& info : record_.tails) {
    if (range.least < info.least || range.greatest > info.greatest) continue;
    const std::scoped_lock lock(mutex_);
    if (const auto opened = std::ranges::find(tails_, &info, &Tail::info); opened != tails_.end()) return &*opened;
    return &tails_.emplace_back(
        Tail{&info, Stream(object_, info.keys, blocks_), Stream(object_, info.positions, blocks_)});
  }
  return nullptr;
}

const std::vector<std::string_view>& StoredColumn::dictionary() const {
  const std::scoped_lock lock(mutex_);
  if (dictionary_.empty() && record_.count > 0) {
    Cursor in(object_.read(record_.dictionary));
    std::vector<std::string_view> texts(in.count());
    for (std::string_view& text : texts) text = in.take(in.count());
    dictionary_ = std::move(texts);
  }
  return dictionary_;
}

expr::Value StoredColumn::decode(const Buffer<Key>& keys) const {
  if (record_.coding.is_real()) {
    expr::Reals reals(keys.size());
    keys_to_reals(record_.coding, keys, reals.data());
    return {.data = std::move(reals)};
  }
  switch (record_.coding.sort) {
    case Sort::kFlag: return decoded<expr::Flags>(keys, [](Key key) { return key & 1; });
    case Sort::kSigned: return decoded<expr::Integers>(keys, [](Key key) { return key ^ Coding::kBias; });
    case Sort::kText:
      return decoded<expr::Texts>(keys, [&, &texts = dictionary()](Key key) {
        object_.require(key < texts.size(), "a text is not in its dictionary");
        return texts[key];
      });
    default:
      return record_.greatest > INT64_MAX ? decoded<expr::Wides>(keys, std::identity())
                                          : decoded<expr::Integers>(keys, std::identity());
  }
}

bool StoredColumn::is_narrow() const {
  const Key bias = record_.coding.sort == Sort::kSigned ? Coding::kBias : 0;
  const auto fits = [&](Key key) {
    return std::in_range<std::int32_t>(static_cast<std::int64_t>(key ^ bias)) && (bias != 0 || key <= INT32_MAX);
  };
  const bool is_integer = record_.coding.sort == Sort::kSigned || record_.coding.sort == Sort::kUnsigned;
  return record_.coding.sort == Sort::kFloat || (is_integer && fits(record_.least) && fits(record_.greatest));
}

expr::Value StoredColumn::decode_narrow(const expr::Positions& keys) const {
  if (record_.coding.sort != Sort::kFloat) {
    expr::Integers integers(keys.size());
    std::ranges::transform(keys, integers.begin(), [](std::uint32_t key) { return static_cast<std::int32_t>(key); });
    return {.data = std::move(integers)};
  }
  expr::Reals reals(keys.size());
  narrow_keys_to_reals(record_.coding, keys, reals.data());
  return {.data = std::move(reals)};
}

expr::Value StoredColumn::values_at(std::uint32_t block, std::span<const std::uint32_t> positions) const {
  if (!is_narrow()) return decode(keys_.gather(block, positions));
  expr::Positions keys;
  keys_.gather(block, positions, keys);
  return decode_narrow(keys);
}

expr::Value StoredColumn::values_from(std::uint32_t block, std::uint32_t first, std::uint32_t count) const {
  // For a few values, only the parts of the block that hold them are verified.
  constexpr std::uint32_t kFewValues = 64;
  expr::Positions positions(count);
  if (is_narrow() && count > kFewValues) {
    keys_.unpack(block, first, positions);
    return decode_narrow(positions);
  }
  std::iota(positions.begin(), positions.end(), first);
  return values_at(block, positions);
}

void StoredColumn::verify() const {
  if (lengths_ != nullptr) lengths_->verify();
  if (record_.coding.sort == Sort::kText) std::ignore = dictionary();
  for (std::uint32_t block = 0; block < blocks_; ++block) std::ignore = keys_.read(block);
}

Segment::Segment(const storage::Store& store, const std::string& name)
    : Segment(only(ObjectReader(store, segment_path(name), kSegmentMagic))) {}

Segment::Segment(std::vector<ObjectReader> objects)
    : objects_(std::move(objects)), record_(decode<SegmentRecord>(object().root())) {
  object().require(record_.rows <= kMaxSegmentRows, "it has too many rows");
  for (const ObjectReader& part : objects_) {
    const auto own = decode<SegmentRecord>(part.root());
    part.require(own.rows == record_.rows, "it holds other events");
    for (const DirectoryEntry& entry : part.array<DirectoryEntry>(own.directory)) directory_.push_back({entry, &part});
  }
  if (objects_.size() > 1) std::ranges::stable_sort(directory_, {}, &Entry::name_checksum);
}

const StoredColumn& Segment::find(std::string_view name, const ObjectReader* of_array) const {
  const auto named = std::ranges::equal_range(directory_, checksum(name), {}, &Entry::name_checksum);
  const auto entry = of_array == nullptr ? named.begin() : std::ranges::find(named, of_array, &Entry::object);
  object().require(entry != named.end(), "it lacks a tag that its schema lists");
  const std::pair key(entry->record.offset, entry->record.checksum);
  const std::scoped_lock lock(mutex_);
  if (const auto opened = columns_.find(key); opened != columns_.end()) return opened->second;
  const ObjectReader& holder = *entry->object;
  auto record = decode<ColumnRecord>(holder.read(entry->record));
  holder.require(of_array == nullptr || record.lengths.empty(), "an array's lengths are an array");
  const StoredColumn* lengths = record.lengths.empty() ? nullptr : &find(record.lengths, &holder);
  return columns_.try_emplace(key, holder, record_.rows, std::move(record), lengths).first->second;
}

void Segment::check() const {
  for (const Section& page : object().array<Section>(record_.id_pages)) {
    if (page.size > 0) std::ignore = object().read(page);
  }
  for (const Entry& entry : directory_) {
    const ObjectReader& holder = *entry.object;
    const auto check_section = [&](const Section& section) {
      if (section.size > 0) std::ignore = holder.read(section);
    };
    const auto check_stream = [&](const StreamInfo& info) { Stream(holder, info, blocks_for(record_.rows)).check(); };
    const auto column = decode<ColumnRecord>(holder.read(entry.record));
    check_stream(column.keys);
    check_section(column.dictionary);
    for (const ValueInfo& value : holder.array<ValueInfo>(column.values)) check_section(value.rows);
    if (column.sketch) check_stream(column.sketch->buckets);
    for (const TailInfo& tail : column.tails) {
      check_stream(tail.keys);
      check_stream(tail.positions);
    }
  }
}

const TagLoader::Shape& TagLoader::shape_of(const StoredColumn& lengths, std::uint32_t block,
                                            std::span<const std::uint32_t> rows) {
  Shape& shape = shapes_[&lengths];
  if (!shape.starts || shape.block != block) {
    expr::Positions all_lengths;
    lengths.keys().unpack(block, all_lengths);
    shape = {block, expr::offsets_from(all_lengths)};
  }
  if (shape.offsets && std::ranges::equal(shape.rows, rows)) return shape;
  if (!rows.empty() && rows.back() + 1 >= shape.starts->size())
    fail(ErrorCode::kDamaged, "an array tag does not fit its lengths");
  shape.rows.clear();
  shape.rows.append(rows);
  const std::uint32_t* starts = shape.starts->data();
  auto offsets = std::make_shared<expr::Positions>(rows.size() + 1, 0);
  if (are_consecutive(rows)) {
    std::transform(starts + rows[0], starts + rows.back() + 2, offsets->begin(),
                   [first = starts[rows[0]]](std::uint32_t start) { return start - first; });
  } else {
    std::transform_inclusive_scan(rows.begin(), rows.end(), offsets->begin() + 1, std::plus(),
                                  [=](std::uint32_t row) { return starts[row + 1] - starts[row]; });
    shape.elements = expr::rows_of_elements(*offsets);
    std::ranges::transform(shape.elements, shape.elements.begin(),
                           [=, own = offsets->data(), element = 0U](std::uint32_t i) mutable {
                             return starts[rows[i]] + (element++ - own[i]);
                           });
  }
  shape.offsets = std::move(offsets);
  return shape;
}

expr::Value TagLoader::load(const StoredColumn& column, std::uint32_t block, std::span<const std::uint32_t> rows) {
  if (column.lengths() == nullptr)
    return are_consecutive(rows) ? column.values_from(block, rows[0], rows.size()) : column.values_at(block, rows);
  const Shape& shape = shape_of(*column.lengths(), block, rows);
  if (shape.starts->back() != column.keys().info(block).count)
    fail(ErrorCode::kDamaged, "an array tag does not fit its lengths");
  expr::Value value = are_consecutive(rows) ? column.values_from(block, (*shape.starts)[rows[0]], shape.offsets->back())
                                            : column.values_at(block, shape.elements);
  value.offsets = shape.offsets;
  return value;
}

}  // namespace skimdex::tag_index
