#pragma once

#include "records/json.h"
#include "tables/table_decoder.h"
#include "tables/table_reader.h"

namespace skimdex::test {

/// Reads `bytes` as a table that comes in pieces of this size. Each record gives "LINE:JSON", or "LINE!" for a fault.
inline std::vector<std::string> read_table(std::string_view bytes, tables::TableFormat form, std::size_t piece,
                                           const tables::TableOptions& options = {}) {
  const tables::ByteSource source = [&]() -> std::optional<std::string_view> {
    if (bytes.empty()) return std::nullopt;
    const std::string_view next = bytes.substr(0, piece);
    bytes.remove_prefix(next.size());
    return next;
  };
  tables::TableReader reader("input", source, form, options);
  std::vector<records::RawRecord> records;
  while (reader.next(records)) {
  }
  const RunOptions run{.on_notice = nullptr};
  const auto read_again = [&](const tables::TableDecoder::RecordVisitor& visitor) {
    std::ranges::for_each(records, visitor);
  };
  const tables::TableDecoder decoder(
      options,
      {[](const std::string& name) { return records::FieldUse{.is_time = name == "time"}; }, {"time"}, read_again},
      run);
  std::vector<std::string> shown;
  for (const records::RawRecord& record : records) {
    std::string& line = shown.emplace_back(std::to_string(record.number));
    try {
      const bool is_readable = record.fault.empty() && record.origin->encoding != records::Encoding::kStream;
      line += is_readable ? ":" + records::to_json(decoder.event_of(record)) : "!";
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kDamaged) throw;
      line += "!";
    }
  }
  return shown;
}

}  // namespace skimdex::test
