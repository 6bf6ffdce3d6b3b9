// Times the API on an open dataset. For each line "count CUT", "select CUT" or "bandwidth" of the standard input, it
// prints the seconds taken, the number of events or bytes, and a sum of what it read.
#include <chrono>
#include <future>
#include <iostream>
#include <numeric>

#include "skimdex/dataset.h"

namespace {

constexpr unsigned kThreads = 2;

struct Answer {
  std::uint64_t count = 0;
  std::uint64_t sum = 0;
};

/// Reads several places at once, which is how a core gets most from memory.
[[gnu::target_clones("avx2", "default")]] std::uint64_t sum_of(const std::uint64_t* words, std::size_t count) {
  const std::size_t quarter = count / 4;
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < quarter; ++i)
    sum += words[i] + words[i + quarter] + words[i + 2 * quarter] + words[i + 3 * quarter];
  return sum;
}

Answer read_memory() {
  static const std::vector<std::uint64_t> words(std::size_t{1} << 27, 1);
  const std::size_t half = words.size() / kThreads;
  auto other = std::async(std::launch::async, sum_of, words.data() + half, half);
  const std::uint64_t sum = sum_of(words.data(), half);
  return {words.size() * sizeof(std::uint64_t), sum + other.get()};
}

Answer answer(const skimdex::Dataset& dataset, const std::string& verb, const std::string& cut) {
  const skimdex::RunOptions run{.threads = kThreads, .cache = {.enabled = false}};
  if (verb == "bandwidth") return read_memory();
  if (verb == "count") return {dataset.count(cut, run)};
  Answer result;
  const auto add_entries = [&](const skimdex::Rows& rows) {
    for (std::size_t row = 0, size = rows.size(); row < size; ++row)
      result.sum += std::get<std::int64_t>(rows.at(row, 1));
  };
  result.count = dataset.select(cut, {}, add_entries, run);
  return result;
}

}  // namespace

int main(int argc, char** argv) try {
  const auto dataset = skimdex::Dataset::open(argc > 1 ? argv[1] : "");
  for (std::string verb, cut; std::cin >> verb && std::getline(std::cin, cut);) {
    const auto start = std::chrono::steady_clock::now();
    const Answer result = answer(dataset, verb, cut);
    const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;
    std::cout << seconds.count() << ' ' << result.count << ' ' << result.sum << '\n' << std::flush;
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
