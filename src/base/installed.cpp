#include "base/installed.h"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

namespace skimdex::inline base {

namespace fs = std::filesystem;

std::string folder_of_code(const void* address) {
  Dl_info info{};
  link_map* object = nullptr;
  ::dladdr1(address, &info, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
  // The link map gives the main program an empty name.
  const bool is_library = object != nullptr && *object->l_name != '\0';
  std::error_code ignored;
  return fs::canonical(is_library ? object->l_name : "/proc/self/exe", ignored).parent_path();
}

std::string installed_file(const std::string& path) {
  static const char kHere = 0;
  const fs::path folder = folder_of_code(&kHere);
  std::error_code ignored;
  if (const fs::path beside = folder / fs::path(path).filename(); fs::exists(beside, ignored)) return beside;
  // The Python module lies in lib/python3.x/site-packages/skimdex.
  return (folder / (folder.filename() == "skimdex" ? "../../../.." : "..") / path).lexically_normal();
}

}  // namespace skimdex::inline base
