// Writes a tree that lies in many folders, with a joiner for each of them.
#include "rootio/skim/joiner.h"

namespace skimdex::rootio {
namespace {

class FolderJoiner final : public Joiner {
 public:
  FolderJoiner(const JoinerInputs& inputs, const std::set<std::string>& repeated_folders)
      : Joiner(inputs.heartbeat),
        inputs_(inputs),
        repeated_folders_(repeated_folders),
        example_(make_stored_joiner(inputs, inputs.tree.example_path)) {}

  [[nodiscard]] int compression() const override { return example_->compression(); }
  [[nodiscard]] std::vector<cache::BranchNumbers> branches_to_fetch() const override {
    return example_->branches_to_fetch();
  }

  void start(Destination& destination) override { destination_ = &destination; }

  void finish(tasks::WriteReply& reply) override {
    const std::string& example = inputs_.tree.example_path;
    if (destination_->tree_folders.empty()) destination_->tree_folders.insert(folder_name(example));
    for (const std::string& folder : destination_->tree_folders) {
      if (!folders_.contains(folder)) joiner_at(path_in(folder, base_name(example)));
    }
    while (!open_.empty()) close(open_.begin()->first);
    reply.notices.insert(reply.notices.end(), notices_.begin(), notices_.end());
    reply.bytes_read += bytes_read_;
  }

  void append_chunk(const tasks::SkimPart& part, const cache::RawChunk& chunk) override {
    joiner_at(part.output_path).append_chunk(part, chunk);
  }
  void copy_from(ChunkReader& source, const tasks::SkimPart& part) override {
    joiner_at(part.output_path).copy_from(source, part);
  }
  void append_computed(const std::string& output_path, std::uint64_t entries) override {
    joiner_at(output_path).append_computed(output_path, entries);
  }
  void end_cluster() override {
    for (const auto& [path, joiner] : open_) joiner->end_cluster();
  }

 private:
  /// Turning to another folder closes the last one, unless a later file has that folder too.
  Joiner& joiner_at(const std::string& path) {
    if (const std::string last = std::exchange(current_path_, path); !last.empty() && last != path)
      repeated_folders_.contains(folder_name(last)) ? open_.at(last)->end_cluster() : close(last);
    std::unique_ptr<Joiner>& joiner = open_[path];
    if (joiner) return *joiner;
    heartbeat_();
    destination_->tree_folders.insert(*folders_.insert(folder_name(path)).first);
    joiner = make_stored_joiner(inputs_, path);
    joiner->start(*destination_);
    return *joiner;
  }

  void close(const std::string& path) {
    tasks::WriteReply reply;
    open_.extract(path).mapped()->finish(reply);
    notices_.insert(reply.notices.begin(), reply.notices.end());
    bytes_read_ += reply.bytes_read;
  }

  JoinerInputs inputs_;
  const std::set<std::string>& repeated_folders_;
  /// It answers what is asked before any folder is known, and writes nothing.
  std::unique_ptr<Joiner> example_;
  std::map<std::string, std::unique_ptr<Joiner>> open_;
  std::string current_path_;
  /// The folders that have this tree.
  std::set<std::string> folders_;
  std::set<std::string> notices_;
};

}  // namespace

std::unique_ptr<Joiner> make_folder_joiner(const JoinerInputs& inputs, const std::set<std::string>& repeated_folders) {
  return std::make_unique<FolderJoiner>(inputs, repeated_folders);
}

}  // namespace skimdex::rootio
