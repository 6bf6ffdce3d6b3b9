#include "logs/count_logs.h"

#include <mutex>

#include "base/report.h"
#include "base/waiting.h"
#include "logs/find_logs.h"
#include "logs/line_counter.h"
#include "logs/sorted_sums.h"
#include "tasks/parallel.h"
#include "tasks/task_queue.h"

namespace skimdex::logs {
namespace {

LogErrors sum_batches(FoundLogs& found, const LogQuery& query, SortedSums& sums, const RunOptions& run) {
  LogErrors errors;
  std::uint64_t done = 0;
  const auto note_end = [&](LogErrors own) {
    errors.merge(own);
    report_progress(run, "counting", ++done, found.batches.size());
  };
  if (!run.scheduler.empty()) {
    tasks::WorkerPool pool(run);
    tasks::TaskQueue queue(pool);
    for (std::vector<LogRange>& batch : found.batches) {
      const std::string subject = batch[0].name;
      queue.submit(tasks::ToolkitTask{"logs", encode(LogWork{query, std::move(batch)})}, subject,
                   [&](tasks::Reply&& reply) {
                     auto answer = decode<LogAnswer>(std::get<tasks::ToolkitReply>(reply).answer);
                     sums.add(std::move(answer.counts));
                     note_end(std::move(answer.errors));
                   });
    }
    queue.finish();
    return errors;
  }
  std::mutex mutex;
  const auto add = [&](KeyedCounts&& counts) {
    const std::scoped_lock lock(mutex);
    sums.add(std::move(counts));
  };
  tasks::parallel_for_each(found.batches.size(), run, [&](std::size_t number) {
    const ScopedWaitCallback cancellable(run);
    LogErrors own =
        do_log_work({query, std::move(found.batches[number])}, found.packs, add, [&] { throw_if_cancelled(run); });
    const std::scoped_lock lock(mutex);
    note_end(std::move(own));
  });
  return errors;
}

/// Turns sums into output rows. The sums must arrive in key order.
class LogRows {
 public:
  LogRows(const LogQuery& query, const std::vector<std::string>& files, output::RowPrinter& printer)
      : query_(query), files_(files), printer_(printer), patterns_(query.keywords) {
    patterns_.insert(patterns_.end(), query.regexes.begin(), query.regexes.end());
  }

  void add(const KeyedCount& sum) {
    const std::size_t split = sum.key.rfind('\n') + 1;
    const std::string_view key = sum.key;
    if (!group_ || key.substr(0, split) != *group_) {
      finish();
      group_ = key.substr(0, split);
    }
    items_.push_back({sum.key.substr(split), sum.count});
    if (query_.top > 0 && items_.size() / 2 > query_.top) keep_top();
  }

  void finish() {
    if (!group_) return;
    if (query_.top > 0) {
      keep_top();
      for (const KeyedCount& item : items_) print(item.key, item.count);
    } else if (patterns_.empty()) {
      std::vector<Cell> row = group_cells();
      row.emplace_back(static_cast<std::int64_t>(items_[0].count.lines));
      printer_.add(row);
    } else {
      std::vector<LogCount> counts(patterns_.size());
      for (const KeyedCount& item : items_) {
        if (!item.key.empty()) counts[std::stoul(item.key)] = item.count;
      }
      for (std::size_t i = 0; i < counts.size(); ++i) print(patterns_[i], counts[i]);
    }
    items_.clear();
  }

 private:
  void keep_top() {
    std::ranges::sort(items_, [](const KeyedCount& a, const KeyedCount& b) {
      return std::tie(b.count.occurrences, a.key) < std::tie(a.count.occurrences, b.key);
    });
    items_.resize(std::min<std::uint64_t>(items_.size(), query_.top));
  }

  [[nodiscard]] std::vector<Cell> group_cells() const {
    std::vector<Cell> cells;
    for (std::string_view rest = *group_; !rest.empty(); rest.remove_prefix(rest.find('\n') + 1)) {
      const std::string_view field = rest.substr(0, rest.find('\n'));
      const bool is_file = query_.by_file && cells.empty();
      cells.push_back(is_file         ? output::text_cell(files_[std::stoul(std::string(field))])
                      : field.empty() ? Cell()
                                      : field.substr(1));
    }
    return cells;
  }

  void print(std::string_view item, const LogCount& count) {
    std::vector<Cell> row = group_cells();
    row.insert(row.end(), {item, static_cast<std::int64_t>(count.lines), static_cast<std::int64_t>(count.occurrences)});
    printer_.add(row);
  }

  const LogQuery& query_;
  const std::vector<std::string>& files_;
  output::RowPrinter& printer_;
  std::vector<std::string> patterns_;
  std::optional<std::string> group_;
  KeyedCounts items_;
};

std::vector<std::string> log_columns(const LogQuery& query) {
  std::vector<std::string> names = LineCounter(query, {}).fields();
  if (query.by_file) names.insert(names.begin(), "file");
  if (query.top == 0 && query.keywords.empty() && query.regexes.empty()) {
    names.emplace_back("lines");
  } else {
    names.insert(names.end(), {query.top > 0 ? "word" : "keyword", "lines", "occurrences"});
  }
  for (const std::string& name : names) {
    if (std::ranges::count(names, name) > 1) fail(ErrorCode::kBadRequest, "two columns would be named {}", name);
  }
  return names;
}

}  // namespace

std::vector<PackFault> count_logs(const std::vector<std::string>& inputs, const LogQuery& query,
                                  output::RowPrinter& printer, const RunOptions& run) {
  const std::vector<std::string> columns = log_columns(query);
  FoundLogs found = find_logs(inputs, run);
  SortedSums sums;
  if (!query.by_file && query.capture.empty() && query.top == 0) sums.add(KeyedCounts(1));
  for (const auto& [file, cause] : sum_batches(found, query, sums, run))
    found.faults.push_back({found.names[file], cause});
  printer.start(columns);
  LogRows rows(query, found.names, printer);
  sums.finish([&](const KeyedCount& sum) {
    throw_if_cancelled(run);
    rows.add(sum);
  });
  rows.finish();
  printer.finish();
  return found.faults;
}

}  // namespace skimdex::logs
