#include "sources/first_reads.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/checksum.h"
#include "base/environment.h"
#include "base/file.h"
#include "sources/sources.h"

namespace skimdex::sources {

std::string first_reads_path(const SourceRef& source) {
  return fmt::format("{}/first-reads/{}", state_folder(), digest(encode(source.address) + encode(source.stamp)));
}

Buffer<tag_index::BlockChecksums::Entry> load_first_reads(const std::string& path) {
  const std::string log = find_stamp(path) ? read_file(path) : "";
  Buffer<tag_index::BlockChecksums::Entry> entries(log.size() / sizeof(tag_index::BlockChecksums::Entry));
  log.copy(reinterpret_cast<char*>(entries.data()), bytes_of(entries).size());
  return entries;
}

void add_first_reads(const std::string& path, std::span<const tag_index::BlockChecksums::Entry> entries) {
  std::error_code ignored;
  std::filesystem::create_directories(std::filesystem::path(path).parent_path(), ignored);
  const Descriptor log(::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  // Appending in one write keeps processes from interleaving. A short write would misalign later entries: drop the log.
  if (log.number() >= 0 &&
      std::cmp_not_equal(::write(log.number(), entries.data(), entries.size_bytes()), entries.size_bytes()))
    std::filesystem::remove(path, ignored);
}

}  // namespace skimdex::sources
