// The first byte chooses a question. Each four bytes after it edit the manifest, or its page of files.
#include "fixture.h"

namespace skimdex::test {

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::shared_ptr<MemoryStore> whole = make_dataset({40, 30, 20});
  static const tag_index::Snapshot snapshot(whole);
  static const std::array paths{tag_index::manifest_path(snapshot.version()),
                                tag_index::file_page_path(snapshot.manifest().file_pages[0])};
  constexpr std::array kMagics{tag_index::kManifestMagic, tag_index::kFilePageMagic};
  if (size == 0) return 0;
  std::array<std::string, 2> roots;
  for (std::size_t i = 0; i < roots.size(); ++i)
    roots[i] = tag_index::ObjectReader(*whole, paths[i], kMagics[i]).root();
  Cursor in(text_of(data + 1, size - 1));
  for (std::size_t edit = 0; edit < (size - 1) / 4; ++edit) {
    const auto kind = in.fixed<std::uint8_t>();
    std::string& root = roots[kind % 2];
    const std::size_t at = in.fixed<std::uint16_t>() % (root.size() + 1);
    const char byte = in.fixed<char>();
    switch (kind / 2 % 8) {
      case 0: root.erase(at, 1); break;
      case 1: root.insert(at, 1, byte); break;
      case 2: root.insert(at, 1 + kind / 16 % 9, static_cast<char>(byte | 0x80)); break;  // Makes a number huge.
      default: root.replace(at, 1, 1, byte);
    }
  }
  const std::shared_ptr<MemoryStore> store = copy_of(*whole);
  for (std::size_t i = 0; i < roots.size(); ++i)
    tag_index::ObjectWriter(*store, paths[i], kMagics[i]).finish_as_replacement(roots[i]);
  ask(store, data[0] % kQuestions);
  return 0;
}

}  // namespace skimdex::test
