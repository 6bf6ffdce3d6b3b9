// The first byte chooses a question. Each five bytes after it overwrite one byte that the question reads.
#include <set>

#include "fixture.h"

namespace skimdex::test {
namespace {

using Place = std::pair<std::string, MemoryStore::Range>;

std::vector<std::vector<Place>> places_read(const MemoryStore& whole) {
  std::vector<std::vector<Place>> all;
  for (std::size_t question = 0; question < kQuestions; ++question) {
    std::set<Place> places;
    const std::shared_ptr<MemoryStore> store = copy_of(whole);
    store->on_read = [&](const std::string& name, MemoryStore::Range range) {
      if (name.starts_with("segments/") && range.second > 0) places.emplace(name, range);
    };
    ask(store, question);
    std::vector<Place>& sorted = all.emplace_back(places.begin(), places.end());
    // Names are random, and an input must mean the same in every run.
    std::ranges::sort(
        sorted, {}, [&](const Place& place) { return std::pair(whole.objects.at(place.first)->size(), place.second); });
  }
  return all;
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::shared_ptr<MemoryStore> large = make_dataset({17'000});
  static const std::shared_ptr<MemoryStore> small = make_dataset({150, 100});
  static const std::array places{places_read(*large), places_read(*small)};
  if (size == 0) return 0;
  const std::size_t question = data[0] % 128 % kQuestions;
  // Merging the large one would take all the time.
  const bool is_small = data[0] >= 128 || question == kQuestions - 1;
  const std::shared_ptr<MemoryStore>& store = is_small ? small : large;
  const std::vector<Place>& read = places[is_small ? 1 : 0][question];
  std::vector<std::pair<char*, char>> originals;
  for (Cursor in(text_of(data + 1, (size - 1) / 5 * 5)); !read.empty() && originals.size() < (size - 1) / 5;) {
    const auto& [name, range] = read[in.fixed<std::uint16_t>() % read.size()];
    char& byte = (*store->objects[name])[range.first + in.fixed<std::uint16_t>() % range.second];
    originals.emplace_back(&byte, std::exchange(byte, in.fixed<char>()));
  }
  ask(store, question);
  for (; !originals.empty(); originals.pop_back()) *originals.back().first = originals.back().second;
  return 0;
}

}  // namespace skimdex::test
