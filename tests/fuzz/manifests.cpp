// The first byte chooses a question. Each four bytes after it edit the version's root, or overwrite a byte of its
// pages.
#include "fixture.h"

namespace skimdex::test {

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::shared_ptr<MemoryStore> whole = make_dataset({40, 30, 20});
  static const tag_index::Snapshot snapshot(whole);
  static const std::string version_path = tag_index::manifest_path(snapshot.version());
  static const std::string pages_path = tag_index::pages_path(snapshot.root().catalog.object);
  if (size == 0) return 0;

  std::string root(tag_index::ObjectReader(*whole, version_path, tag_index::kManifestMagic).root());
  std::string pages = *whole->objects.at(pages_path);
  Cursor in(text_of(data + 1, size - 1));
  for (std::size_t edit = 0; edit < (size - 1) / 4; ++edit) {
    const auto kind = in.fixed<std::uint8_t>();
    const std::size_t at = in.fixed<std::uint16_t>() % (kind % 2 == 0 ? root.size() + 1 : pages.size());
    const char byte = in.fixed<char>();
    if (kind % 2 != 0) {
      pages[at] = byte;
      continue;
    }
    switch (kind / 2 % 8) {
      case 0: root.erase(at, 1); break;
      case 1: root.insert(at, 1, byte); break;
      case 2: root.insert(at, 1 + kind / 16 % 9, static_cast<char>(byte | 0x80)); break;  // Makes a number huge.
      default: root.replace(at, 1, 1, byte);
    }
  }
  const std::shared_ptr<MemoryStore> store = copy_of(*whole);
  tag_index::ObjectWriter(*store, version_path, tag_index::kManifestMagic).finish_as_replacement(root);
  store->objects[pages_path] = std::make_shared<std::string>(pages);
  ask(store, data[0] % kQuestions);
  return 0;
}

}  // namespace skimdex::test
