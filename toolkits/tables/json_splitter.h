#pragma once

#include "records/splitter.h"

namespace skimdex::tables {

/// Splits JSON that is not JSON Lines into records: the items of an array, or concatenated objects. It buffers only one
/// record at a time. Any other text between them also becomes a record, which then fails to parse.
class JsonSplitter {
 public:
  explicit JsonSplitter(std::string name)
      : origin_(std::make_shared<records::RecordOrigin>(records::RecordOrigin{std::move(name)})) {}

  void feed(std::string_view text, std::vector<records::RawRecord>& records);
  void finish(std::vector<records::RawRecord>& records);

 private:
  /// Consumes a character between records. Returns true if it starts a record.
  bool starts_record(char c);
  /// Consumes the next character of a record. Returns true if it ends the record.
  bool ends_record(char c);
  void add_record(std::vector<records::RawRecord>& records);

  std::shared_ptr<const records::RecordOrigin> origin_;
  std::uint64_t line_ = 1;
  bool is_in_array_ = false;
  std::string record_;
  std::uint64_t record_line_ = 0;
  std::uint64_t depth_ = 0;
  bool is_in_text_ = false;
  bool is_escaped_ = false;
};

}  // namespace skimdex::tables
