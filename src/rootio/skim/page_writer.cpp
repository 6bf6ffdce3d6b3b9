#include "rootio/skim/page_writer.h"

#include <deque>
#include <numeric>

#include "rootio/skim/compressed_basket.h"
#include "rootio/skim/helper_threads.h"

namespace skimdex::rootio {
namespace {

using Storage = ROOT::Internal::RPageStorage;

/// This is ROOT's own default.
constexpr std::size_t kPageBytes = 1 << 20;

ROOT::RNTupleWriteOptions options_with(int compression) {
  ROOT::RNTupleWriteOptions options;
  options.SetCompression(compression);
  return options;
}

}  // namespace

PageWriter::PageWriter(std::unique_ptr<ROOT::RNTupleModel> model, const std::string& name, TDirectory& folder,
                       int compression, std::size_t threads, const Heartbeat& heartbeat)
    : compression_(compression),
      threads_(threads),
      heartbeat_(heartbeat),
      sink_(name, folder, options_with(compression)),
      model_(std::move(model)) {
  model_->Freeze();
  sink_.Init(*model_);
  const ROOT::RNTupleDescriptor& ntuple = sink_.GetDescriptor();
  streams_ = streams_of(ntuple);
  for (const NtupleStream& stream : streams_) {
    by_name_[{ntuple.GetQualifiedFieldName(stream.field), stream.index}] = open_.size();
    const ROOT::RColumnDescriptor& column =
        ntuple.GetColumnDescriptor(ntuple.GetFieldDescriptor(stream.field).GetLogicalColumnIds()[stream.index]);
    open_.push_back({&column, codec_of(stream, column)});
  }
}

std::optional<std::uint32_t> PageWriter::stream_named(const std::string& field, std::uint32_t index) const {
  const auto found = by_name_.find({field, index});
  return found == by_name_.end() ? std::nullopt : std::optional(found->second);
}

void PageWriter::append(std::uint32_t stream, Type type, std::string_view elements) {
  Buffer<char>& out = open_[stream].elements;
  open_bytes_ += elements.size();
  if (type == streams_[stream].type) return out.append(elements);
  visit_number(type, [&]<typename From>(From) {
    const std::span values = values_in<From>(elements);
    visit_number(streams_[stream].type, [&]<typename To>(To) {
      std::ranges::transform(values, reinterpret_cast<To*>(out.extend(values.size() * sizeof(To))),
                             [](From value) { return static_cast<To>(value); });
    });
  });
}

bool PageWriter::copy_pages(std::uint32_t stream, PageReader& source, const PageReader::Cluster& cluster,
                            std::uint32_t own) {
  const ROOT::RColumnDescriptor* column = source.column_in(cluster, own);
  if (column == nullptr || column->GetType() != open_[stream].column->GetType() ||
      source.streams()[own].type != streams_[stream].type ||
      cluster.pages->GetColumnRange(column->GetPhysicalId()).GetCompressionSettings() != compression_)
    return false;
  const auto& pages = cluster.pages->GetPageRange(column->GetPhysicalId()).GetPageInfos();
  const auto is_verified = [&](const ROOT::RClusterDescriptor::RPageInfo& page) {
    return page.GetLocator().GetType() == ROOT::RNTupleLocator::kTypeFile &&
           (page.HasChecksum() || source.is_checked());
  };
  if (!std::ranges::all_of(pages, is_verified)) return false;
  for (const auto& page : pages) open_[stream].pages.push_back({source.read_sealed(own, page), page.GetNElements()});
  return true;
}

void PageWriter::add_streamer_types(const std::string& encoded) {
  if (encoded.empty() || !streamer_types_.insert(encoded).second) return;
  ROOT::Internal::RExtraTypeInfoDescriptorBuilder info;
  sink_.UpdateExtraTypeInfo(
      info.ContentId(ROOT::EExtraTypeInfoIds::kStreamerInfo).Content(encoded).MoveDescriptor().Unwrap());
}

std::size_t PageWriter::locate_elements(std::uint32_t stream) {
  Buffer<char>& elements = open_[stream].elements;
  if (streams_[stream].role == NtupleStream::Role::kValues) return size_of(streams_[stream].type);
  const Buffer<char> own = std::move(elements);
  const std::span numbers = values_in<std::uint32_t>(bytes_of(own));
  if (streams_[stream].role == NtupleStream::Role::kLengths) {
    elements = Buffer<char>(numbers.size() * sizeof(std::uint64_t));
    std::inclusive_scan(numbers.begin(), numbers.end(), reinterpret_cast<std::uint64_t*>(elements.data()), std::plus(),
                        std::uint64_t{0});
    return sizeof(std::uint64_t);
  }
  elements = {};
  std::map<std::uint32_t, std::uint64_t> counts;
  for (const std::uint32_t tag : numbers)
    elements.append(bytes_of(std::array{StoredSwitch{tag == 0 ? 0 : counts[tag]++, tag}}));
  return sizeof(StoredSwitch);
}

Buffer<char> PageWriter::compressed_page(std::uint32_t stream, std::string_view elements, std::size_t count) const {
  const ROOT::Internal::RColumnElementBase& codec = *open_[stream].codec;
  Buffer<char> packed(codec.GetPackedSize(count));
  if (streams_[stream].role == NtupleStream::Role::kTags) {
    elements.copy(packed.data(), packed.size());
  } else {
    pack_elements(codec, elements.begin(), count, packed.data());
  }
  Buffer<char> compressed = compress_as_root({bytes_of(packed), compression_ / 100, compression_ % 100});
  return compressed.empty() ? packed : compressed;
}

void PageWriter::end_cluster(std::uint64_t entries) {
  if (entries == 0) return;
  struct Job {
    std::uint32_t stream;
    std::size_t page;
    std::string_view elements;
  };
  std::vector<Job> jobs;
  for (std::uint32_t stream = 0; stream < open_.size(); ++stream) {
    const std::size_t width = locate_elements(stream);
    const std::size_t step = kPageBytes / width * width;
    std::vector<SealedPage>& pages = open_[stream].pages;
    for (std::size_t at = 0; at < open_[stream].elements.size(); at += step) {
      jobs.push_back({stream, pages.size(), bytes_of(open_[stream].elements).substr(at, step)});
      pages.push_back({{}, jobs.back().elements.size() / width});
    }
  }
  std::ranges::stable_sort(jobs, std::greater(), [](const Job& job) { return job.elements.size(); });
  run_on_threads(jobs.size(), threads_, heartbeat_, [&](std::size_t i) {
    SealedPage& page = open_[jobs[i].stream].pages[jobs[i].page];
    page.bytes = compressed_page(jobs[i].stream, jobs[i].elements, page.elements);
  });

  std::deque<Storage::SealedPageSequence_t> sequences;
  std::vector<Storage::RSealedPageGroup> groups;
  for (OpenStream& stream : open_) {
    Storage::SealedPageSequence_t& sequence = sequences.emplace_back();
    for (SealedPage& page : stream.pages) {
      page.bytes.reserve(page.bytes.size() + Storage::kNBytesPageChecksum);
      page.bytes.extend(Storage::kNBytesPageChecksum);
      sequence.emplace_back(page.bytes.data(), page.bytes.size(), page.elements, true).ChecksumIfEnabled();
    }
    groups.emplace_back(stream.column->GetPhysicalId(), sequence.cbegin(), sequence.cend());
  }
  sink_.CommitSealedPageV(groups);
  sink_.CommitCluster(entries);
  for (OpenStream& stream : open_) {
    stream.elements.clear();
    stream.pages.clear();
  }
  open_bytes_ = 0;
}

void PageWriter::finish() {
  if (sink_.GetNEntries() > 0) sink_.CommitClusterGroup();
  sink_.CommitDataset();
}

}  // namespace skimdex::rootio
