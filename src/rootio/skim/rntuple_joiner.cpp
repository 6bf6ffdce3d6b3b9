// Joins RNTuples. They have no raw entries, so each entry is read into values and written from those.
#include <TFile.h>

#include <ROOT/RNTupleReader.hxx>
#include <ROOT/RNTupleWriter.hxx>

#include "rootio/cached_events.h"
#include "rootio/skim/field_plan.h"
#include "rootio/skim/join_messages.h"
#include "rootio/skim/joiner.h"
#include "rootio/skim/read_source.h"

namespace skimdex::rootio {
namespace {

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
  RNTupleJoiner(const tasks::OutputTree& tree, const Heartbeat& heartbeat) : path_(tree.path), heartbeat_(heartbeat) {
    for (const tasks::TreeModel& model : tree.models) {
      read_source_or_stub(model.source, model.stub, heartbeat, [&](SourceFile& file) {
        ROOT::RNTupleDescriptor ntuple = read_descriptor(file, model.tree.path);
        if (model_numbers_.empty()) {
          compression_ = page_compression(ntuple).value_or(file.file().GetCompressionSettings());
        }
        // Schema evolution rules need the streamer infos of the stored class versions.
        if (file.file().GetSeekInfo() != 0) {
          model_classes_.emplace_back(encode_streamer_infos(file.file()), model.source.address);
        }
        model_numbers_.emplace(model.tree.layout, model_numbers_.size());
        plan_.add_model(model.source.address, std::move(ntuple));
      });
    }
    plan_.choose(tree.branches);
  }

  [[nodiscard]] int compression() const override { return compression_; }
  [[nodiscard]] std::vector<cache::BranchNumbers> branches_to_fetch() const override { return {}; }

  void start(Destination& destination) override {
    output_ = &destination.output;
    for (const auto& [classes, address] : model_classes_) destination.catalog.enter_source(classes, address);
    ROOT::RNTupleWriteOptions options;
    options.SetCompression(compression_);
    // A buffered writer would clone the fields.
    options.SetUseBufferedWrite(false);
    write([&] {
      writer_ = ROOT::RNTupleWriter::Append(plan_.writer_model(), base_name(path_), output_->folder_of(path_), options);
    });
    for (const FieldPlan::Field& field : plan_.fields()) {
      if (!field.widened_type.empty()) changes_.widened.push_back(field.name + " to " + field.widened_type);
    }
  }

  void append(const tasks::SkimPart& part) override {
    std::map<std::size_t, FrameInput> inputs;
    const auto copy_all = [&] {
      try {
        for (const cache::FrameRun& run : cache::runs_of(part.frames)) {
          const auto [input, is_new] = inputs.try_emplace(run.frame);
          if (is_new) open(part, part.frames[run.frame], input->second);
          copy_entries(run.entries, input->second);
          if (!run.is_frames_last) continue;
          if (input->second.source) bytes_read_ += page_bytes_read(*input->second.reader);
          inputs.erase(input);
        }
      } catch (const ROOT::RException& error) {
        fail(ErrorCode::kDamaged, "the RNTuple {} cannot be read: {}", part.tree.path, cause_of(error));
      }
    };
    const auto is_in_source = [](const cache::Frame& frame) { return frame.slice.path.empty(); };
    std::ranges::any_of(part.frames, is_in_source) ? read_source(part.source, copy_all) : copy_all();
  }

  void finish(tasks::WriteReply& reply) override {
    write([&] { writer_->CommitDataset(); });
    changes_.add_notices(path_, reply.notices);
    reply.bytes_read += bytes_read_;
  }

 private:
  /// Reads one frame's entries, from either the source file or a chunk.
  struct FrameInput {
    std::optional<SourceFile> source;
    std::optional<cache::IndexedChunk> chunk;
    std::optional<MemoryFile> memory;
    std::unique_ptr<ROOT::RNTupleReader> reader;
    std::unique_ptr<ROOT::REntry> read;
    std::unique_ptr<ROOT::REntry> written;
  };

  template <typename Work>
  void write(const Work& work) {
    try {
      work();
    } catch (const ROOT::RException& error) {
      output_->check();
      fail(ErrorCode::kFailed, "cannot write the RNTuple {}: {}", path_, cause_of(error));
    }
    output_->check();
  }

  void open(const tasks::SkimPart& part, const cache::Frame& frame, FrameInput& input) {
    if (!frame.slice.path.empty()) {
      cache::RawChunk chunk = cache::decompress_chunk(frame.slice.read());
      input.memory.emplace(std::exchange(chunk.ntuple_file, {}), heartbeat_);
      input.chunk.emplace(std::move(chunk));
    }
    SourceFile& file = input.memory ? input.memory->file() : input.source.emplace(part.source, heartbeat_);
    const std::size_t model = model_numbers_.at(part.tree.layout);
    input.reader =
        ROOT::RNTupleReader::Open(plan_.reader_model(model), *read_anchor(file, part.tree.path), sparse_read_options());
    input.read = input.reader->GetModel().CreateEntry();
    input.written = writer_->CreateEntry();
    for (const FieldPlan::Field& field : plan_.fields()) {
      if (field.is_projected) continue;
      if (plan_.model_has(model, field)) {
        input.written->BindValue(field.name, input.read->GetPtr<void>(field.name));
      } else {
        plan_.require_blank_value(field, part.source.address);
        changes_.filled_branches.insert(field.name);
        changes_.filled_files.insert(part.source.address);
      }
    }
  }

  void copy_entries(EntryRange entries, FrameInput& input) {
    const std::uint64_t first = input.chunk ? input.chunk->row_of(entries) : entries.begin;
    for (std::uint64_t row = first; row < first + (entries.end - entries.begin); ++row) {
      heartbeat_();
      input.reader->LoadEntry(row, *input.read);
      write([&] { writer_->Fill(*input.written); });
    }
  }

  std::string path_;
  const Heartbeat& heartbeat_;
  int compression_ = 0;
  FieldPlan plan_;
  /// Maps TreeInfo::layout to the index of its model.
  std::map<std::uint64_t, std::size_t> model_numbers_;
  /// The models' encoded streamer infos, each with the address of its file.
  std::vector<std::pair<std::string, std::string>> model_classes_;
  OutputFile* output_ = nullptr;
  std::unique_ptr<ROOT::RNTupleWriter> writer_;
  JoinChanges changes_;
  std::uint64_t bytes_read_ = 0;
};

}  // namespace

std::unique_ptr<Joiner> make_rntuple_joiner(const tasks::OutputTree& tree, const Heartbeat& heartbeat) {
  return std::make_unique<RNTupleJoiner>(tree, heartbeat);
}

}  // namespace skimdex::rootio
