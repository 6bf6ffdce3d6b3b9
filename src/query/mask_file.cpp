// Lumi masks as CMS and ATLAS publish them.
#include <cmath>
#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include "base/file.h"
#include "base/text.h"
#include "query/lumi_mask.h"

namespace skimdex::query {
namespace {

using Json = nlohmann::json;

constexpr std::size_t kMaxMaskBytesQuoted = 40;

std::int64_t whole_number(std::string_view text, std::string_view what) {
  text = trimmed(text);
  if (const auto number = number_in<std::int64_t>(text)) return *number;
  fail(ErrorCode::kBadRequest, "'{}' is not the number of {}", text.substr(0, kMaxMaskBytesQuoted), what);
}

/// Parses JSON as a stream, since a DOM would keep only the last ranges of a run that is listed twice.
class GoldenJson final : public Json::json_sax_t {
 public:
  LumiMask mask;

  bool start_object(std::size_t /*size*/) override { return step(kOutside, kInMask); }
  bool end_object() override { return step(kInMask, kOutside); }
  bool key(std::string& text) override {
    run_ = whole_number(text, "a run");
    return true;
  }
  bool start_array(std::size_t /*size*/) override {
    ends_.clear();
    return level_ == kInMask ? step(kInMask, kInRun) : step(kInRun, kInRange);
  }
  bool end_array() override {
    if (level_ == kInRun) return step(kInRun, kInMask);
    if (ends_.size() != 2) refuse();
    mask.push_back({*run_, ends_[0], ends_[1]});
    return step(kInRange, kInRun);
  }

  bool number_integer(std::int64_t number) override {
    ends_.push_back(number);
    return step(kInRange, kInRange);
  }
  bool number_unsigned(std::uint64_t number) override {
    return number_integer(static_cast<std::int64_t>(std::min<std::uint64_t>(number, INT64_MAX)));
  }
  bool number_float(double /*number*/, const std::string& text) override {
    return take(text.ends_with(".0") ? text.substr(0, text.size() - 2) : text);
  }
  bool string(std::string& text) override { return take(text); }
  bool null() override { refuse(); }
  bool boolean(bool /*flag*/) override { refuse(); }
  bool binary(Json::binary_t& /*bytes*/) override { refuse(); }

  bool parse_error(std::size_t /*place*/, const std::string& /*token*/, const Json::exception& error) override {
    const std::string_view cause = error.what();
    fail(ErrorCode::kBadRequest, "it is not JSON: {}", cause.substr(cause.find(' ') + 1, 200));
  }

 private:
  enum Level : std::uint8_t { kOutside, kInMask, kInRun, kInRange };

  bool step(Level from, Level to) {
    if (std::exchange(level_, to) != from) refuse();
    return true;
  }
  bool take(std::string_view text) {
    return step(kInRange, kInRange) && number_integer(whole_number(text, fmt::format("a lumi block of run {}", *run_)));
  }
  [[noreturn]] void refuse() const {
    fail(ErrorCode::kBadRequest, R"({} must have the form {{"RUN": [[FIRST, LAST], ...], ...}})",
         run_ ? fmt::format("at run {}, a mask", *run_) : "a mask");
  }

  Level level_ = kOutside;
  std::optional<std::int64_t> run_;
  std::vector<std::int64_t> ends_;
};

LumiMask from_json(std::string_view text) {
  GoldenJson reader;
  Json::sax_parse(text, &reader, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  return std::move(reader.mask);
}

void add_run(const pugi::xml_node& collection, LumiMask& mask) {
  const pugi::xml_node run = collection.child("Run");
  const std::int64_t number = whole_number(run.child_value(), "a run");
  for (const pugi::xml_node& range : collection.children()) {
    if (range == run || range.type() != pugi::node_element) continue;
    if (std::string_view(range.name()) != "LBRange") {
      fail(ErrorCode::kBadRequest, "run {} has <{}> where only <LBRange> may stand", number, range.name());
    }
    const auto end_of = [&](const char* name) {
      return whole_number(range.attribute(name).value(), fmt::format("a lumi block, at {} in run {}", name, number));
    };
    // A range that has nothing but a start lasts to the end of the run.
    const bool is_open = range.first_attribute() == range.last_attribute();
    mask.push_back({number, end_of("Start"), is_open ? INT64_MAX : end_of("End")});
  }
}

/// pugixml skips the DOCTYPE, and fetches nothing.
LumiMask from_good_runs_list(std::string_view text) {
  pugi::xml_document document;
  if (const pugi::xml_parse_result result = document.load_buffer(text.data(), text.size()); !result) {
    fail(ErrorCode::kBadRequest, "it is not XML: at line {}: {}",
         1 + std::ranges::count(text.substr(0, result.offset), '\n'), result.description());
  }
  LumiMask mask;
  for (const pugi::xml_node& top : document.children()) {
    if (std::string_view(top.name()) != "LumiRangeCollection") {
      fail(ErrorCode::kBadRequest, "a GoodRunsList starts with <LumiRangeCollection>, and this with <{}>", top.name());
    }
    std::ignore = top.find_node([&](const pugi::xml_node& node) {
      const std::string_view name = node.name();
      if (name == "LumiBlockCollection") add_run(node, mask);
      if (name == "LBRange" && std::string_view(node.parent().name()) != "LumiBlockCollection") {
        fail(ErrorCode::kBadRequest, "an <LBRange> stands outside any <LumiBlockCollection>");
      }
      return false;
    });
  }
  return mask;
}

}  // namespace

LumiMask parse_mask(std::string_view text, std::string_view name) {
  text = utf8_text(text, name);
  try {
    if (trimmed(text).empty()) fail(ErrorCode::kBadRequest, "it is empty; a mask that passes nothing is {{}}");
    return joined(trimmed(text).starts_with('<') ? from_good_runs_list(text) : from_json(text));
  } catch (const Error& error) {
    fail(error.code(), "the mask {}: {}", name, error.what());
  }
}

}  // namespace skimdex::query

namespace skimdex {

LumiMask read_mask(const std::string& path) { return query::parse_mask(read_named_file(path), path); }

}  // namespace skimdex
