#pragma once

#include "records/splitter.h"

namespace skimdex {

/// Cuts JSON that is not one record a line into records: the items of an array, or objects that follow each other.
/// It holds only one record at a time. Whatever else stands between them becomes a record too, and so a fault.
class JsonCutter {
 public:
  explicit JsonCutter(std::string name) : origin_(std::make_shared<RecordOrigin>(RecordOrigin{std::move(name)})) {}

  void feed(std::string_view text, std::vector<RawRecord>& records);
  void finish(std::vector<RawRecord>& records);

 private:
  /// Takes a character that is part of no record so far. Returns whether it starts one.
  bool starts_record(char c);
  /// Takes the next character of the record. Returns whether that was its last.
  bool ends_record(char c);
  void add_record(std::vector<RawRecord>& records);

  std::shared_ptr<const RecordOrigin> origin_;
  std::uint64_t line_ = 1;
  bool is_in_array_ = false;
  std::string record_;
  std::uint64_t record_line_ = 0;
  std::uint64_t depth_ = 0;
  bool is_in_text_ = false;
  bool is_escaped_ = false;
};

}  // namespace skimdex
