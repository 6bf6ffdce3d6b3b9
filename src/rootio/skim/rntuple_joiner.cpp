// Joins RNTuples stream by stream.
#include <TFile.h>

#include "base/ranges.h"
#include "rootio/skim/computed_fields.h"
#include "rootio/skim/field_plan.h"
#include "rootio/skim/join_messages.h"
#include "rootio/skim/joiner.h"

namespace skimdex::rootio {
namespace {

/// A cluster ends with the chunk that brings it to this size before compression.
constexpr std::size_t kNtupleClusterBytes = 96 << 20;
constexpr int kUsualNtupleCompression = 505;

/// Returns the compression setting of the pages, which may differ from that of the file.
std::optional<int> page_compression(const ROOT::RNTupleDescriptor& ntuple) {
  for (const ROOT::RClusterDescriptor& cluster : ntuple.GetClusterIterable()) {
    for (const auto& column : cluster.GetColumnRangeIterable()) {
      if (const auto settings = column.GetCompressionSettings()) return static_cast<int>(*settings);
    }
  }
  return std::nullopt;
}

class RNTupleJoiner : public Joiner {
 public:
  RNTupleJoiner(const JoinerInputs& inputs, std::string path)
      : Joiner(inputs.heartbeat), output_(inputs.tree), path_(std::move(path)), feed_(inputs.feed) {
    for (const tasks::TreeModel& model : output_.models)
      inputs.models.read(model, [&](SourceFile& file) { read_model(model, file); });
    plan_.choose(output_.branches);
    std::set<std::string> kept;
    for (const FieldPlan::Field& field : plan_.fields()) kept.insert(field.name);
    require_new_names(feed_.forms(), kept);
  }

  [[nodiscard]] int compression() const override { return compression_; }

  [[nodiscard]] std::vector<cache::BranchNumbers> branches_to_fetch() const override {
    std::vector<cache::BranchNumbers> all(model_numbers_.size());
    for (std::size_t model = 0; model < all.size(); ++model) all[model] = plan_.kept_streams(model);
    return all;
  }

  void start(Destination& destination) override {
    destination_ = &destination;
    for (const auto& [classes, address] : model_classes_) destination.catalog.enter_source(classes, address);
    write([&] {
      std::unique_ptr<ROOT::RNTupleModel> model = plan_.writer_model();
      add_computed_fields(feed_.forms(), *model);
      writer_.emplace(std::move(model), base_name(path_), destination.output.folder_of(path_),
                      destination.compression.value_or(compression_), destination.threads, heartbeat_);
    });
    computed_.emplace(feed_.forms(), *writer_);
    for (std::size_t model = 0; model < model_numbers_.size(); ++model) routes_.push_back(route_of(model));
    for (const FieldPlan::Field& field : plan_.fields()) {
      if (!field.widened_type.empty()) changes_.widened.push_back(field.name + " to " + field.widened_type);
    }
  }

  void finish(tasks::WriteReply& reply) override {
    end_cluster();
    write([&] { writer_->finish(); });
    changes_.add_notices(output_.path, reply.notices);
    reply.bytes_read += bytes_read_;
  }

  void append_computed(const std::string& /*output_path*/, std::uint64_t entries) override {
    complete_entries(entries);
  }

 private:
  /// Says where the streams of the files of one model go.
  struct Route {
    cache::BranchNumbers streams;
    /// For each of those, the type of its elements and the stream of the output.
    std::vector<std::pair<Type, std::uint32_t>> targets;
    std::vector<const FieldPlan::Field*> absent_fields;
  };

  void read_model(const tasks::TreeModel& model, SourceFile& file) {
    ROOT::RNTupleDescriptor ntuple = read_descriptor(file, model.tree.path);
    if (model_numbers_.empty()) compression_ = page_compression(ntuple).value_or(file.file().GetCompressionSettings());
    // Schema evolution rules need the streamer infos of the stored class versions.
    if (file.file().GetSeekInfo() != 0)
      model_classes_.emplace_back(encode_streamer_infos(file.file()), model.source.address);
    model_numbers_.emplace(model.tree.layout, model_numbers_.size());
    plan_.add_model(model.source.address, std::move(ntuple));
  }

  [[nodiscard]] Route route_of(std::size_t model) const {
    const ROOT::RNTupleDescriptor& ntuple = plan_.model(model);
    const std::vector<NtupleStream> all = streams_of(ntuple);
    Route route{plan_.kept_streams(model)};
    for (const std::uint32_t number : route.streams) {
      const std::string name = ntuple.GetQualifiedFieldName(all[number].field);
      const std::optional<std::uint32_t> target = writer_->stream_named(name, all[number].index);
      if (!target || writer_->streams()[*target].role != all[number].role)
        fail(ErrorCode::kUnsupported, "branch {} cannot be copied: its columns do not fit its type", name);
      route.targets.emplace_back(all[number].type, *target);
    }
    for (const FieldPlan::Field& field : plan_.fields()) {
      if (!field.is_projected && !plan_.model_has(model, field)) route.absent_fields.push_back(&field);
    }
    return route;
  }

  template <typename Work>
  void write(const Work& work) {
    try {
      work();
    } catch (const ROOT::RException& error) {
      destination_->output.check();
      fail(ErrorCode::kFailed, "cannot write the RNTuple {}: {}", path_, cause_of(error));
    }
    destination_->output.check();
  }

  void append_chunk(const tasks::SkimPart& part, const cache::RawChunk& chunk) override {
    const Route& route = routes_[model_numbers_.at(part.tree.layout)];
    for (std::size_t i = 0; i < route.streams.size(); ++i) {
      const auto column = std::ranges::lower_bound(chunk.columns, route.streams[i], {}, &cache::RawColumn::branch);
      if (column == chunk.columns.end() || column->branch != route.streams[i])
        fail(ErrorCode::kDamaged, "fetched events lack a field of {}", path_);
      writer_->append(route.targets[i].second, route.targets[i].first, bytes_of(column->bytes));
    }
    write([&] { writer_->add_streamer_types(chunk.classes); });
    append_blanks(route, count_entries(chunk.entries), part.source.address);
    complete_entries(count_entries(chunk.entries));
  }

  void copy_from(ChunkReader& source, const tasks::SkimPart& part) override {
    const Route& route = routes_[model_numbers_.at(part.tree.layout)];
    PageReader& pages = source.pages(part.tree.path);
    for (const PageReader::Cluster& cluster : pages.clusters()) {
      const EntryRanges entries = intersection(part.frames[0].entries, {cluster.entries});
      if (entries == EntryRanges{cluster.entries}) {
        copy_cluster(route, pages, cluster, part.source.address);
      } else if (!entries.empty()) {
        source.read({part.tree, entries, route.streams},
                    [&](const cache::RawChunk& chunk) { append_chunk(part, chunk); });
      }
    }
  }

  void copy_cluster(const Route& route, PageReader& pages, const PageReader::Cluster& cluster,
                    const std::string& address) {
    end_cluster();
    for (std::size_t i = 0; i < route.streams.size(); ++i) {
      const auto [type, target] = route.targets[i];
      if (writer_->copy_pages(target, pages, cluster, route.streams[i])) continue;
      writer_->append(target, type, bytes_of(pages.read({&route.streams[i], 1}, {cluster.entries}, false)[0].bytes));
    }
    write([&] { writer_->add_streamer_types(encode_streamer_types(pages.descriptor())); });
    append_blanks(route, cluster.entries.end - cluster.entries.begin, address);
    complete_entries(cluster.entries.end - cluster.entries.begin);
    end_cluster();
  }

  /// Appends zeros, or empty collections, for the fields that the source lacks.
  void append_blanks(const Route& route, std::uint64_t entries, const std::string& address) {
    for (const FieldPlan::Field* field : route.absent_fields) {
      plan_.require_blank_value(*field, address);
      changes_.filled_branches.insert(field->name);
      changes_.filled_files.insert(address);
      writer_->append(writer_->stream_named(field->name, 0).value(), Type::kUInt8, std::string(entries, '\0'));
    }
  }

  /// Adds the computed columns of the entries that have just been appended.
  void complete_entries(std::uint64_t entries) {
    heartbeat_();
    feed_.take(entries, [&](std::size_t column, const ColumnSlice& slice) { computed_->append(column, slice); });
    open_entries_ += entries;
    if (writer_->open_bytes() >= kNtupleClusterBytes) end_cluster();
  }

  void end_cluster() override {
    write([&] { writer_->end_cluster(std::exchange(open_entries_, 0)); });
  }

  const tasks::OutputTree& output_;
  std::string path_;
  ColumnFeed& feed_;
  int compression_ = kUsualNtupleCompression;
  FieldPlan plan_;
  /// Maps TreeInfo::layout to the index of its model.
  std::map<std::uint64_t, std::size_t> model_numbers_;
  /// The models' encoded streamer infos, each with the address of its file.
  std::vector<std::pair<std::string, std::string>> model_classes_;
  std::optional<PageWriter> writer_;
  std::optional<ComputedFields> computed_;
  /// It has a route for each model.
  std::vector<Route> routes_;
  std::uint64_t open_entries_ = 0;
  JoinChanges changes_;
};

}  // namespace

std::unique_ptr<Joiner> make_rntuple_joiner(const JoinerInputs& inputs, const std::string& path) {
  return std::make_unique<RNTupleJoiner>(inputs, path);
}

}  // namespace skimdex::rootio
