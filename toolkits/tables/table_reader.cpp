#include "tables/table_reader.h"

#include "base/fail.h"
#include "base/text.h"
#include "tables/csv_layout.h"

namespace skimdex::tables {
namespace {

/// A CSV file's titles, its header and some rows must lie within this many bytes.
constexpr std::size_t kFormatDetectionBytes = 64 << 10;
/// An average or a footer may follow a total.
constexpr std::size_t kRowsNearEnd = 4;

bool is_stream_start(std::string_view start) { return start.starts_with(records::kStreamMagic[0]); }

void adopt_used_spellings(const std::vector<std::string>& used, std::vector<std::string>& names) {
  for (const std::string& wanted : used) {
    const auto is_other_spelling = [&](const std::string& name) {
      return lower_case(name) == lower_case(wanted) && std::ranges::count(used, name) == 0;
    };
    if (std::ranges::count(names, wanted) == 0 && std::ranges::count_if(names, is_other_spelling) == 1)
      std::ranges::replace_if(names, is_other_spelling, wanted);
  }
}

/// Returns true if JSON that starts with `start` is not JSON Lines, or nullopt if more input is needed.
std::optional<bool> is_spread_over_lines(std::string_view start) {
  // Lines of other text, such as a comment, tell nothing.
  while (!start.empty() && start[0] != '{' && start[0] != '[')
    start.remove_prefix(std::min(start.find_first_not_of(" \t\r\n", start.find_first_of("\r\n")), start.size()));
  if (start.empty()) return std::nullopt;
  const std::size_t end = start.find_first_of("\r\n");
  const std::string_view next = end == std::string_view::npos ? "" : trimmed(start.substr(end));
  const std::string_view line = trimmed(start.substr(0, end));
  if (line.starts_with('[')) return true;
  if (line.ends_with('}') && end != std::string_view::npos) return false;
  // If the next line starts an object, this line is a truncated JSON Lines record.
  return next.empty() ? std::nullopt : std::optional(!next.starts_with('{') || line.ends_with('['));
}

}  // namespace

std::optional<TableFormat> table_format_by_name(std::string_view name) {
  std::string path = lower_case(name);
  if (path.ends_with(".gz") || path.ends_with(".zst")) path.resize(path.rfind('.'));
  if (path.ends_with(".csv") || path.ends_with(".tsv")) return TableFormat::kCsv;
  if (path.ends_with(".json") || path.ends_with(".jsonl") || path.ends_with(".ndjson")) return TableFormat::kJson;
  return std::nullopt;
}

bool is_streamable(std::string_view start) {
  const std::string_view text = trimmed(without_byte_order_mark(start));
  return is_stream_start(start) || text.starts_with('{') ||
         (!text.starts_with('[') && !is_gzip_or_zstd(start) && text.find("\n{") != std::string_view::npos);
}

bool TableReader::start(bool is_at_end) {
  const bool has_enough = is_at_end || start_.size() > records::kLongestLineBytes;
  if (form_ == TableFormat::kStream || is_stream_start(start_)) {
    splitter_.emplace(name_,
                      form_ == TableFormat::kStream ? records::Encoding::kStream : records::Encoding::kJsonLines);
    form_ = TableFormat::kStream;
    return true;
  }
  if (std::string_view(start_).substr(0, 64).find('\0') != std::string_view::npos) {
    fail(ErrorCode::kBadRequest, "{} is binary or UTF-16; if it is text, give {}", name_,
         option_text("encoding", "UTF-16"));
  }
  std::string_view text = without_byte_order_mark(start_);
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  if (!form_ && (is_streamable(start_) || text.starts_with('['))) form_ = TableFormat::kJson;
  if (form_ == TableFormat::kJson) {
    const std::optional<bool> is_spread = is_spread_over_lines(text);
    if (!is_spread && !is_at_end && start_.size() < kFormatDetectionBytes) return false;
    is_spread.value_or(false) ? void(json_.emplace(name_))
                              : void(splitter_.emplace(name_, records::Encoding::kJsonLines));
    return true;
  }
  const std::size_t last_end = start_.find_first_of("\r\n", kFormatDetectionBytes);
  if (last_end == std::string::npos && !has_enough) return false;
  std::optional<records::CsvHeader> header = find_header(std::string_view(start_).substr(0, last_end), name_);
  if (!header && !is_at_end)
    fail(ErrorCode::kBadRequest, "{} has no header in its first {} KiB", name_, kFormatDetectionBytes >> 10);
  if (header) adopt_used_spellings(options_.used_names, header->names);
  form_ = TableFormat::kCsv;
  splitter_.emplace(name_, header ? std::move(*header) : records::CsvHeader{.line = UINT64_MAX});
  return true;
}

void TableReader::handle_total_rows(std::vector<records::RawRecord>& records, std::size_t first, bool is_at_end) {
  records.insert(records.begin() + first, std::make_move_iterator(last_rows_.begin()),
                 std::make_move_iterator(last_rows_.end()));
  const std::size_t last = records.size() - std::min(records.size() - first, kRowsNearEnd);
  last_rows_.clear();
  if (!is_at_end) {
    std::move(records.begin() + last, records.end(), std::back_inserter(last_rows_));
    records.resize(last);
  }
  const auto is_total = [&](const records::RawRecord& row) {
    return is_total_row(row.bytes, row.origin->header.delimiter, &row >= records.data() + last);
  };
  if (options_.total_row == TableOptions::TotalRow::kSkip)
    return void(records.erase(std::remove_if(records.begin() + first, records.end(), is_total), records.end()));
  for (records::RawRecord& row : std::span(records).subspan(first)) {
    if (!is_total(row)) continue;
    row.fault = fmt::format("'{}' looks like a total, and is left out; say {}, or keep if it is an event",
                            row.bytes.substr(0, 80), option_text("total_row", "skip"));
  }
}

bool TableReader::next(std::vector<records::RawRecord>& records) {
  const std::optional<std::string_view> piece = text_.next();
  std::string_view text = piece.value_or("");
  if (!splitter_ && !json_) {
    start_ += text;
    if (!start(!piece)) return true;
    text = json_ ? without_byte_order_mark(start_) : start_;
  }
  const std::size_t first = records.size();
  json_ ? json_->feed(text, records) : splitter_->feed(text, records);
  const bool is_at_end = !piece || (splitter_ && splitter_->is_lost());
  if (is_at_end) json_ ? json_->finish(records) : splitter_->finish(records);
  if (form_ == TableFormat::kCsv && options_.total_row != TableOptions::TotalRow::kKeep)
    handle_total_rows(records, first, is_at_end);
  return !is_at_end;
}

}  // namespace skimdex::tables
