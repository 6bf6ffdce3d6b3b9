// Times reading the files that a list names, from a pack or from a folder, on one thread or two.
// Prints the seconds, and a sum of the bytes.
#include <fcntl.h>
#include <skimdex/pack.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <future>
#include <iostream>
#include <optional>
#include <span>

namespace {

void read_loose(const std::string& path, std::string& content) {
  const int file = ::open(path.c_str(), O_RDONLY);
  struct stat status{};
  if (::fstat(file, &status) != 0) throw std::runtime_error("cannot open " + path);
  content.resize(status.st_size);
  if (::read(file, content.data(), content.size()) != status.st_size) throw std::runtime_error("cannot read " + path);
  ::close(file);
}

void read_packed(const skimdex::Pack& pack, const std::string& name, std::string& content) {
  pack.read_into(name, [&](std::size_t bytes) {
    content.resize(bytes);
    return content.data();
  });
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv, argv + argc);
  std::vector<std::string> names;
  std::ifstream list(words.at(3));
  for (std::string name; std::getline(list, name);) names.push_back(name);

  const auto start = std::chrono::steady_clock::now();
  const auto pack = words[1] == "pack" ? std::optional(skimdex::Pack::open(words[2])) : std::nullopt;
  const auto read_all = [&](std::span<const std::string> share) {
    std::uint64_t sum = 0;
    std::string content;
    for (const std::string& name : share) {
      pack ? read_packed(*pack, name, content) : read_loose(words[2] + "/" + name, content);
      sum += content.size() + static_cast<unsigned char>(content.at(content.size() / 2));
    }
    return sum;
  };
  const std::size_t second = words.at(4) == "2" ? names.size() / 2 : 0;
  auto other =
      std::async(second > 0 ? std::launch::async : std::launch::deferred, read_all, std::span(names).first(second));
  std::uint64_t sum = read_all(std::span(names).subspan(second));
  sum += other.get();
  std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() << ' ' << sum << '\n';
}
