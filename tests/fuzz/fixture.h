// A dataset in memory, for fuzz targets to ask and to damage.
#pragma once

#include <map>
#include <mutex>

#include "base/cursor.h"
#include "tag_index/snapshot.h"

namespace skimdex::test {

class MemoryStore final : public storage::Store {
 public:
  /// An offset and a size.
  using Range = std::pair<std::uint64_t, std::uint64_t>;

  std::map<std::string, std::shared_ptr<std::string>> objects;
  /// If set, it receives the ranges that are read.
  std::function<void(const std::string& name, Range range)> on_read;

  [[nodiscard]] const std::string& address() const override { return address_; }
  [[nodiscard]] bool is_local() const override { return true; }
  [[nodiscard]] std::unique_ptr<storage::Blob> open(const std::string& name) const override;
  [[nodiscard]] std::optional<storage::StoredObject> describe(const std::string& name) const override;
  [[nodiscard]] std::vector<std::string> list(const std::string& folder) const override;
  [[nodiscard]] std::vector<storage::StoredObject> describe_all(const std::string& folder) const override;
  std::unique_ptr<storage::Upload> create(const std::string& name) override;
  void remove(const std::string& name) override { objects.erase(name); }

 private:
  std::string address_ = "memory";
};

/// One file of each size, with every column of random_file() as a tag. The third file is an old one.
std::shared_ptr<MemoryStore> make_dataset(std::initializer_list<std::size_t> file_sizes);

/// A store that shares the objects until they are replaced.
std::shared_ptr<MemoryStore> copy_of(const MemoryStore& store);

inline constexpr std::size_t kQuestions = 25;

/// Asks one of many kinds of question. An Error is a good answer.
void ask(const std::shared_ptr<MemoryStore>& store, std::size_t question);

inline std::string_view text_of(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

}  // namespace skimdex::test
