#include "sources/source_check.h"

#include <fcntl.h>

#include "base/file.h"
#include "tag_index/block_checksums.h"

namespace skimdex::sources {

void SourceCheck::verify(const SourceRef& touched) {
  if (touched.checksums.object.empty()) return;
  const Descriptor file = open_file(touched.address, O_RDONLY);
  const auto reader = [&](std::uint64_t position, std::span<char> bytes) {
    std::ranges::fill(bytes.subspan(read_at(file, position, bytes, touched.address)), 0);
  };
  tag_index::BlockChecksums checksums(touched);
  if (touched.stamp.size_bytes <= budget_bytes_) {
    budget_bytes_ -= touched.stamp.size_bytes;
    return checksums.read_through(reader, tag_index::BlockChecksums::Blocks::kKnown);
  }
  char first_byte = 0;
  checksums.read(reader, 0, {&first_byte, 1});
  ++partly_verified_;
}

SourceState SourceCheck::state_of(const SourceRef& source) {
  const SourceState state = skimdex::sources::state_of(source);
  if (state != SourceState::kTouched) return state;
  try {
    verify(source);
    return SourceState::kUnchanged;
  } catch (const Error& error) {
    if (is_fatal_to_run(error)) throw;
    return SourceState::kChanged;
  }
}

void SourceCheck::require_unchanged(const tag_index::FileRecord& file) {
  file.for_each_source([&](const SourceRef& source) {
    LocalStatus now;
    require_stamp(source, [&] { return (now = source_status(source.address)).stamp; });
    if (source.inode_mark != 0 && source.inode_mark != now.inode_mark) verify(source);
  });
}

}  // namespace skimdex::sources
