#include "rootio/skim/joiner.h"

#include "rootio/skim/read_source.h"

namespace skimdex::rootio {
namespace {

/// The size of a chunk in a reproducible output, measured in compressed bytes of the source.
constexpr std::uint64_t kReproducibleChunkBytes = 4 << 20;

}  // namespace

void Joiner::merge(const tasks::SkimPart& part, const std::function<void(cache::RawChunk&&)>& on_chunk) const {
  const std::uint64_t entry_bytes = part.source.stamp.size_bytes / part.tree.entries + 1;
  cache::merge_frames(part.frames, on_chunk,
                      destination_->is_reproducible ? kReproducibleChunkBytes / entry_bytes + 1 : 0,
                      destination_->unpacked);
}

void Joiner::append(const tasks::SkimPart& part) {
  if (!part.is_in_source()) return merge(part, [&](cache::RawChunk&& chunk) { append_chunk(part, chunk); });
  read_source(part.source, [&] {
    ChunkReader source(part.source, heartbeat_);
    copy_from(source, part);
    bytes_read_ += source.bytes_read();
  });
}

std::function<void()> Joiner::prepare(const tasks::SkimPart& part, std::atomic<std::int64_t>& room_bytes) {
  if (room_bytes <= 0 || part.is_in_source()) return [this, &part] { append(part); };
  std::vector<cache::RawChunk> chunks;
  merge(part, [&](cache::RawChunk&& chunk) {
    for (const cache::RawColumn& column : chunk.columns) room_bytes -= column.bytes.size();
    chunks.push_back(std::move(chunk));
  });
  return [this, &part, chunks = std::move(chunks)] {
    for (const cache::RawChunk& chunk : chunks) append_chunk(part, chunk);
  };
}

void require_new_names(const std::vector<ColumnForm>& computed, const std::set<std::string>& kept) {
  for (const ColumnForm& form : computed) {
    if (!kept.contains(form.name)) continue;
    fail(ErrorCode::kBadRequest,
         "the output would have two branches {}, a stored and a computed one. Leave out the stored one and the arrays "
         "that it counts, with --branches '!NAME'",
         form.name);
  }
}

}  // namespace skimdex::rootio
