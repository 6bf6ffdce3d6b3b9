#include "rootio/page_reader.h"

#include <ROOT/RPageStorage.hxx>
#include <numeric>

#include "base/ranges.h"
#include "rootio/skim/field_form.h"

namespace skimdex::rootio {
namespace {

constexpr std::size_t kKeptPageBytes = std::size_t{128} << 20;
constexpr std::size_t kPageChecksumBytes = 8;

/// How the elements lie in a page that has been decompressed.
enum class PageForm : std::uint8_t {
  kPlain,
  kBits,
  /// The first bytes of all elements come first, then their second bytes, and so on.
  kSplit,
  /// As kSplit, with the sign in the lowest bit.
  kSplitZigzag,
};

/// Returns the form in which `column` holds the stream's elements, or nothing if only ROOT's codec can decode it.
std::optional<PageForm> direct_form(const NtupleStream& stream, const ROOT::RColumnDescriptor& column) {
  using enum ROOT::ENTupleColumnType;
  if (stream.role == NtupleStream::Role::kTags) return PageForm::kPlain;
  if (column.GetType() == kBit) return PageForm::kBits;
  if (stream.role == NtupleStream::Role::kLengths || !is_number(stream.type) ||
      column.GetBitsOnStorage() != 8 * size_of(stream.type))
    return std::nullopt;
  switch (column.GetType()) {
    case kSplitInt16:
    case kSplitInt32:
    case kSplitInt64: return PageForm::kSplitZigzag;
    case kSplitUInt16:
    case kSplitUInt32:
    case kSplitUInt64:
    case kSplitReal32:
    case kSplitReal64: return PageForm::kSplit;
    default: return std::nullopt;
  }
}

template <typename Word, bool kIsZigzag>
void join_bytes(const unsigned char* planes, std::size_t page_elements, std::size_t count, char* out) {
  for (std::size_t i = 0; i < count; ++i) {
    Word word = 0;
    for (std::size_t byte = 0; byte < sizeof word; ++byte) word |= Word{planes[byte * page_elements + i]} << (8 * byte);
    if constexpr (kIsZigzag) word = (word >> 1) ^ (0 - (word & 1));
    std::memcpy(out + i * sizeof word, &word, sizeof word);
  }
}

/// The elements of some field that belong to the entries being read, within one cluster.
struct Instances {
  EntryRanges ranges;
  /// How many each entry has. If this is empty, each has `in_each`.
  Buffer<std::uint32_t> counts;
  std::uint64_t in_each = 1;

  [[nodiscard]] std::uint64_t count(std::size_t row) const { return counts.empty() ? in_each : counts[row]; }
};

std::uint32_t narrowed(std::uint64_t count) {
  if (count > UINT32_MAX) fail(ErrorCode::kUnsupported, "an entry has 2^32 or more elements or bytes in one field");
  return static_cast<std::uint32_t>(count);
}

Instances repeated(Instances all, std::uint64_t times) {
  for (EntryRange& range : all.ranges) range = {range.begin * times, range.end * times};
  for (std::uint32_t& count : all.counts) count = narrowed(count * times);
  all.in_each *= times;
  return all;
}

}  // namespace

struct PageReader::Page {
  const Cluster* cluster = nullptr;
  /// The elements that it holds, counted from the start of the cluster.
  EntryRange elements;
  PageForm form = PageForm::kPlain;
  Buffer<char> bytes;

  /// Calls `work` with a function that decodes `count` elements from the page's element `first` on.
  template <typename Work>
  void with_decoder(std::size_t width, const Work& work) const {
    const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
    const std::size_t size = elements.end - elements.begin;
    const auto of_words = [&]<typename Word>(Word) {
      if (form == PageForm::kSplit)
        return work([=](std::size_t first, std::size_t count, char* out) {
          join_bytes<Word, false>(data + first, size, count, out);
        });
      work([=](std::size_t first, std::size_t count, char* out) {
        join_bytes<Word, true>(data + first, size, count, out);
      });
    };
    if (form == PageForm::kPlain) {
      work([=](std::size_t first, std::size_t count, char* out) {
        std::memcpy(out, data + first * width, count * width);
      });
    } else if (form == PageForm::kBits) {
      work([=](std::size_t first, std::size_t count, char* out) {
        for (std::size_t i = first; i < first + count; ++i) *out++ = static_cast<char>(data[i / 8] >> (i % 8) & 1);
      });
    } else {
      width == 2 ? of_words(std::uint16_t{}) : width == 4 ? of_words(std::uint32_t{}) : of_words(std::uint64_t{});
    }
  }
};

/// Follows the chosen entries of one cluster down through collections, arrays and variants.
class PageReader::ClusterRead {
 public:
  ClusterRead(PageReader& reader, const Cluster& cluster, EntryRanges rows)
      : reader_(reader), cluster_(cluster), rows_(count_entries(rows)), top_{std::move(rows)} {}

  void append(std::uint32_t number, cache::RawColumn& column) {
    const NtupleStream& stream = reader_.streams_[number];
    const ROOT::RFieldDescriptor& field = reader_.descriptor_.GetFieldDescriptor(stream.field);
    if (stream.type == Type::kOpaque) reader_.fail_in(number, "its type is unknown");
    // The second column of a text holds its characters, and the column of a bit set its bits.
    const Instances& own = stream.index > 0 || field.GetNRepetitions() > 0 ? inside(field) : instances_of(field);
    if (stream.role == NtupleStream::Role::kLengths) {
      inside(field);
      column.bytes.append(bytes_of(lengths_.at(stream.field)));
    } else if (stream.role == NtupleStream::Role::kTags) {
      for (const StoredSwitch& each : switches_of(field)) column.bytes.append(bytes_of(std::array{each.tag}));
    } else {
      reader_.gather(cluster_, number, own.ranges, column.bytes);
    }
    const std::size_t width = size_of(stream.type);
    if (own.counts.empty()) {
      std::ignore = narrowed(own.in_each * width);
    } else {
      std::ranges::transform(own.counts, column.sizes.extend(rows_),
                             [&](std::uint64_t count) { return narrowed(count * width); });
    }
    column.entry_count += rows_;
  }

 private:
  const Instances& instances_of(const ROOT::RFieldDescriptor& field) {
    if (field.GetParentId() == reader_.descriptor_.GetFieldZeroId()) return top_;
    const ROOT::RFieldDescriptor& parent = reader_.descriptor_.GetFieldDescriptor(field.GetParentId());
    if (parent.GetStructure() == ROOT::ENTupleStructure::kVariant) return alternative(parent, field);
    const bool holds_several =
        parent.GetStructure() == ROOT::ENTupleStructure::kCollection || parent.GetNRepetitions() > 0;
    return holds_several ? inside(parent) : instances_of(parent);
  }

  /// Returns the items of a collection or an array, or the bytes of a text or a streamed object.
  const Instances& inside(const ROOT::RFieldDescriptor& field) {
    if (const auto known = insides_.find(field.GetId()); known != insides_.end()) return known->second;
    const Instances& outer = instances_of(field);
    if (field.GetNRepetitions() > 0) return insides_[field.GetId()] = repeated(outer, field.GetNRepetitions());
    // A collection starts where the one before it ends.
    EntryRanges wider;
    for (const EntryRange& range : outer.ranges)
      add_range(wider, {std::max<std::uint64_t>(range.begin, 1) - 1, range.end});
    const std::uint32_t stream = reader_.first_stream_of(field.GetId());
    Buffer<char> bytes;
    reader_.gather(cluster_, stream, wider, bytes);
    const std::uint64_t* next = values_in<std::uint64_t>(bytes_of(bytes)).data();
    Instances inner;
    Buffer<std::uint32_t>& lengths = lengths_[field.GetId()];
    std::uint32_t* length = lengths.extend(count_entries(outer.ranges));
    std::uint64_t end = 0;
    for (const EntryRange& range : outer.ranges) {
      const std::uint64_t begin = range.begin > 0 ? *next++ : 0;
      bool ascends = begin >= std::exchange(end, begin);
      for (std::uint64_t i = range.begin; i < range.end; ++i) {
        ascends &= *next - end <= UINT32_MAX && *next >= end;
        *length++ = static_cast<std::uint32_t>(*next - end);
        end = *next++;
      }
      if (!ascends) reader_.fail_in(stream, "its offsets are out of order");
      if (begin < end) add_range(inner.ranges, {begin, end});
    }
    inner.counts = sums_by_entry(outer, [&](std::size_t i) { return lengths[i]; });
    return insides_[field.GetId()] = std::move(inner);
  }

  std::span<const StoredSwitch> switches_of(const ROOT::RFieldDescriptor& variant) {
    const auto [known, is_new] = switches_.try_emplace(variant.GetId());
    if (is_new)
      reader_.gather(cluster_, reader_.first_stream_of(variant.GetId()), instances_of(variant).ranges, known->second);
    return values_in<StoredSwitch>(bytes_of(known->second));
  }

  const Instances& alternative(const ROOT::RFieldDescriptor& variant, const ROOT::RFieldDescriptor& field) {
    const auto [known, is_new] = alternatives_.try_emplace(field.GetId());
    Instances& own = known->second;
    if (!is_new) return own;
    const std::size_t tag = std::ranges::find(variant.GetLinkIds(), field.GetId()) - variant.GetLinkIds().begin() + 1;
    const std::span<const StoredSwitch> switches = switches_of(variant);
    for (const StoredSwitch& each : switches) {
      if (each.tag != tag) continue;
      if (each.index == UINT64_MAX || (!own.ranges.empty() && each.index < own.ranges.back().end))
        reader_.fail_in(reader_.first_stream_of(variant.GetId()), "its values are out of order");
      add_range(own.ranges, {each.index, each.index + 1});
    }
    own.counts = sums_by_entry(instances_of(variant), [&](std::size_t i) { return switches[i].tag == tag ? 1 : 0; });
    return own;
  }

  /// Adds up `term(i)` over the instances `i` of each entry.
  template <typename Term>
  [[nodiscard]] Buffer<std::uint32_t> sums_by_entry(const Instances& instances, const Term& term) const {
    Buffer<std::uint32_t> sums(rows_);
    for (std::size_t row = 0, next = 0; row < rows_; ++row) {
      std::uint64_t sum = 0;
      for (const std::size_t end = next + instances.count(row); next < end; ++next) sum += term(next);
      sums[row] = narrowed(sum);
    }
    return sums;
  }

  PageReader& reader_;
  const Cluster& cluster_;
  std::size_t rows_;
  Instances top_;
  /// These are keyed by field.
  std::map<ROOT::DescriptorId_t, Instances> insides_;
  std::map<ROOT::DescriptorId_t, Instances> alternatives_;
  std::map<ROOT::DescriptorId_t, Buffer<std::uint32_t>> lengths_;
  std::map<ROOT::DescriptorId_t, Buffer<char>> switches_;
};

PageReader::PageReader(SourceFile& file, const std::string& path)
    : file_(file),
      descriptor_(read_descriptor(file, path)),
      streams_(streams_of(descriptor_)),
      kept_(streams_.size()),
      spare_(std::make_unique<Page>()) {
  for (std::uint32_t number = 0; number < streams_.size(); ++number)
    first_streams_.emplace(streams_[number].field, number);
  for (const ROOT::RClusterDescriptor& cluster : descriptor_.GetClusterIterable()) {
    const std::uint64_t first = cluster.GetFirstEntryIndex();
    if (cluster.GetNEntries() > 0) clusters_.push_back({&cluster, {first, first + cluster.GetNEntries()}});
  }
  std::ranges::sort(clusters_, {}, [](const Cluster& cluster) { return cluster.entries.begin; });
}

PageReader::~PageReader() = default;

std::uint32_t PageReader::first_stream_of(ROOT::DescriptorId_t field) const {
  const ROOT::RFieldDescriptor& own = descriptor_.GetFieldDescriptor(field);
  const auto found = first_streams_.find(own.IsProjectedField() ? own.GetProjectionSourceId() : field);
  if (found == first_streams_.end())
    fail(ErrorCode::kDamaged, "field {} has no column", descriptor_.GetQualifiedFieldName(field));
  return found->second;
}

double PageReader::bytes_per_entry(std::uint32_t stream) const {
  if (streams_[stream].type == Type::kOpaque) return 0;
  std::uint64_t elements = 0;
  for (const Cluster& cluster : clusters_) {
    if (const ROOT::RColumnDescriptor* column = column_in(cluster, stream))
      elements += cluster.pages->GetColumnRange(column->GetPhysicalId()).GetNElements();
  }
  return static_cast<double>(elements * size_of(streams_[stream].type)) /
         static_cast<double>(std::max<std::uint64_t>(descriptor_.GetNEntries(), 1));
}

const PageReader::Cluster& PageReader::cluster_of(std::uint64_t entry) const {
  const auto found =
      std::ranges::upper_bound(clusters_, entry, {}, [](const Cluster& each) { return each.entries.end; });
  if (found == clusters_.end() || entry < found->entries.begin)
    fail(ErrorCode::kBadRequest, "it has no entry {}", entry);
  return *found;
}

void PageReader::fail_in(std::uint32_t stream, std::string_view cause) const {
  fail(ErrorCode::kDamaged, "field {} is damaged: {}", descriptor_.GetQualifiedFieldName(streams_[stream].field),
       cause);
}

const ROOT::RColumnDescriptor* PageReader::column_in(const Cluster& cluster, std::uint32_t stream) const {
  for (const ROOT::DescriptorId_t id : descriptor_.GetFieldDescriptor(streams_[stream].field).GetLogicalColumnIds()) {
    const ROOT::RColumnDescriptor& column = descriptor_.GetColumnDescriptor(id);
    if (column.GetIndex() == streams_[stream].index && cluster.pages->ContainsColumn(column.GetPhysicalId()) &&
        !cluster.pages->GetColumnRange(column.GetPhysicalId()).IsSuppressed())
      return &column;
  }
  return nullptr;
}

Buffer<char> PageReader::read_sealed(std::uint32_t stream, const ROOT::RClusterDescriptor::RPageInfo& page) {
  const ROOT::RNTupleLocator& place = page.GetLocator();
  if (place.GetType() != ROOT::RNTupleLocator::kTypeFile ||
      place.GetNBytesOnStorage() > file_.source().stamp.size_bytes)
    fail_in(stream, "a page lies outside of the file");
  file_.send_heartbeat();
  Buffer<char> sealed(place.GetNBytesOnStorage() + (page.HasChecksum() ? kPageChecksumBytes : 0));
  file_.read_at(place.GetPosition<std::uint64_t>(), sealed);
  bytes_read_ += sealed.size();
  const ROOT::Internal::RPageStorage::RSealedPage whole(sealed.data(), sealed.size(), page.GetNElements(),
                                                        page.HasChecksum());
  if (!whole.VerifyChecksumIfEnabled()) fail_in(stream, "a page has the wrong checksum");
  sealed.resize(place.GetNBytesOnStorage());
  return sealed;
}

void PageReader::load(const Cluster& cluster, const ROOT::RColumnDescriptor& column, std::uint32_t stream,
                      std::uint64_t element, Page& page) {
  const auto info = cluster.pages->GetPageRange(column.GetPhysicalId()).Find(element);
  const std::size_t count = info.GetNElements();
  const std::size_t packed_size = (count * column.GetBitsOnStorage() + 7) / 8;
  const std::optional<PageForm> form = direct_form(streams_[stream], column);
  page.cluster = nullptr;
  Buffer<char>& packed = form ? page.bytes : packed_;
  // A field that was added late has pages of zeros, which are not stored.
  if (info.GetLocator().GetType() == ROOT::RNTupleLocator::kTypePageZero) {
    packed = Buffer<char>(packed_size, 0);
  } else if (Buffer<char> sealed = read_sealed(stream, info); sealed.size() == packed_size) {
    packed = std::move(sealed);
  } else {
    try {
      decompressor_.decompress(bytes_of(sealed), packed_size, packed);
    } catch (const Error& error) {
      fail_in(stream, error.what());
    }
  }
  if (!form) {
    const auto codec = codec_of(streams_[stream], column);
    if (codec->GetPackedSize(count) != packed_size) fail_in(stream, "its elements have the wrong size");
    page.bytes.resize(count * codec->GetSize());
    unpack_elements(*codec, packed.data(), count, page.bytes.data());
    if (info.GetLocator().GetType() == ROOT::RNTupleLocator::kTypePageZero) std::ranges::fill(page.bytes, 0);
  }
  page.cluster = &cluster;
  page.elements = {info.GetFirstElementIndex(), info.GetFirstElementIndex() + count};
  page.form = form.value_or(PageForm::kPlain);
}

void PageReader::gather(const Cluster& cluster, std::uint32_t stream, const EntryRanges& ranges, Buffer<char>& out) {
  if (ranges.empty()) return;
  const ROOT::RColumnDescriptor* column = column_in(cluster, stream);
  if (column == nullptr || ranges.back().end > cluster.pages->GetColumnRange(column->GetPhysicalId()).GetNElements())
    fail_in(stream, "it has too few elements");
  const NtupleStream::Role role = streams_[stream].role;
  const std::size_t width = role == NtupleStream::Role::kLengths ? sizeof(std::uint64_t)
                            : role == NtupleStream::Role::kTags  ? sizeof(StoredSwitch)
                                                                 : size_of(streams_[stream].type);
  Page& kept = kept_[stream];
  Page& page = *spare_;
  page.cluster = nullptr;
  if (kept.cluster != nullptr) {
    kept_bytes_ -= kept.bytes.size();
    page = std::exchange(kept, {});
  }
  char* next = out.extend(count_entries(ranges) * width);
  auto range = ranges.begin();
  for (std::uint64_t element = range->begin; range != ranges.end();) {
    if (page.cluster != &cluster || element < page.elements.begin || element >= page.elements.end)
      load(cluster, *column, stream, element, page);
    page.with_decoder(width, [&](const auto& decode) {
      while (element < page.elements.end) {
        const std::size_t count = std::min(range->end, page.elements.end) - element;
        decode(element - page.elements.begin, count, next);
        next += count * width;
        element += count;
        if (element < range->end) return;
        if (++range == ranges.end()) return;
        element = range->begin;
      }
    });
  }
  if (!may_go_on_ || ranges.back().end == page.elements.end || kept_bytes_ + page.bytes.size() > kKeptPageBytes) return;
  kept_bytes_ += page.bytes.size();
  kept = std::exchange(page, {});
}

std::vector<cache::RawColumn> PageReader::read(std::span<const std::uint32_t> streams, const EntryRanges& entries,
                                               bool expects_more) {
  std::vector<cache::RawColumn> columns;
  for (const std::uint32_t stream : streams) {
    if (stream >= streams_.size()) fail(ErrorCode::kBadRequest, "it has no column number {}", stream);
    columns.push_back({.branch = stream});
  }
  auto range = entries.begin();
  for (std::uint64_t entry = entries.empty() ? 0 : range->begin; range != entries.end();) {
    const Cluster& cluster = cluster_of(entry);
    EntryRanges rows;
    while (entry < cluster.entries.end) {
      const std::uint64_t end = std::min(range->end, cluster.entries.end);
      if (entry < end) add_range(rows, {entry - cluster.entries.begin, end - cluster.entries.begin});
      entry = end;
      if (end < range->end) break;
      if (++range == entries.end()) break;
      entry = range->begin;
    }
    may_go_on_ = range == entries.end() && expects_more;
    ClusterRead reading(*this, cluster, std::move(rows));
    for (cache::RawColumn& column : columns) {
      try {
        reading.append(column.branch, column);
      } catch (const ROOT::RException& error) {
        fail_in(column.branch, cause_of(error));
      }
    }
  }
  for (cache::RawColumn& column : columns) column.drop_equal_sizes();
  return columns;
}

}  // namespace skimdex::rootio
