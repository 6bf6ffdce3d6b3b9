// Times reading the files that a list names, from a pack or from a folder. Prints the seconds, and a sum of the bytes.
#include <fcntl.h>
#include <skimdex/pack.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <iostream>
#include <optional>

namespace {

std::string read_loose(const std::string& path) {
  const int file = ::open(path.c_str(), O_RDONLY);
  struct stat status{};
  if (::fstat(file, &status) != 0) throw std::runtime_error("cannot open " + path);
  std::string content(status.st_size, '\0');
  if (::read(file, content.data(), content.size()) != status.st_size) throw std::runtime_error("cannot read " + path);
  ::close(file);
  return content;
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv, argv + argc);
  std::vector<std::string> names;
  std::ifstream list(words.at(3));
  for (std::string name; std::getline(list, name);) names.push_back(name);

  const auto start = std::chrono::steady_clock::now();
  const auto pack = words[1] == "pack" ? std::optional(skimdex::Pack::open(words[2])) : std::nullopt;
  std::uint64_t sum = 0;
  for (const std::string& name : names) {
    const std::string content = pack ? pack->read(name) : read_loose(words[2] + "/" + name);
    sum += content.size() + static_cast<unsigned char>(content.at(content.size() / 2));
  }
  std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << ' ' << sum << '\n';
}
