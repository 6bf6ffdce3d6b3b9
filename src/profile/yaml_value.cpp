#include "profile/yaml_value.h"

#include <simdjson.h>
#include <yaml-cpp/eventhandler.h>

#include <algorithm>
#include <set>
#include <sstream>
#include <utility>

#include "base/text.h"

namespace skimdex::profile {
namespace {

constexpr const char* kAboutQuotes =
    "text that starts with one of ! * & @ ` [ { \" ' or holds ': ' goes in quotes as a whole, and so does text "
    "with brackets or commas inside [ ] or { }";

constexpr std::size_t kMaxKeyBytes = 1024;

bool is_bang_at(std::string_view text, std::size_t position) { return position < text.size() && text[position] == '!'; }

/// Throws if the parser stops advancing. At a stray comma, YAML::LoadAll would start empty documents forever.
class ProgressGuard final : public YAML::EventHandler {
 public:
  void OnDocumentStart(const YAML::Mark& mark) override {
    if (std::exchange(last_start_, mark.pos) == mark.pos)
      throw YAML::ParserException(mark, "a comma or other sign is out of place");
  }
  void OnDocumentEnd() override {}
  void OnNull(const YAML::Mark&, YAML::anchor_t) override {}
  void OnAlias(const YAML::Mark&, YAML::anchor_t) override {}
  void OnScalar(const YAML::Mark&, const std::string&, YAML::anchor_t, const std::string&) override {}
  void OnSequenceStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(const YAML::Mark&, const std::string&, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}

 private:
  int last_start_ = -1;
};

std::vector<YAML::Node> documents_in(const std::string& text) {
  std::istringstream input(text);
  YAML::Parser parser(input);
  for (ProgressGuard guard; parser.HandleNextDocument(guard);) {
  }
  return YAML::LoadAll(text);
}

}  // namespace

YamlValue::YamlValue(const YAML::Node& node, std::string key, int line, std::shared_ptr<const Document> document)
    : node_(node), key_(std::move(key)), line_(line), document_(std::move(document)) {
  // YAML reads `!x` or a lone `!` as a tag and drops it from the text. yaml-cpp also tags all quoted text with `!`.
  if (node.Tag().size() > 1 || (node.Tag() == "!" && is_bang_at(document_->text, node.Mark().pos)))
    refuse(fmt::format("YAML takes {} for a type; put the text in quotes", node.Tag()));
}

YamlValue YamlValue::load(std::string text, std::string_view origin) {
  // yaml-cpp counts its positions from after a byte order mark.
  while (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  // YAML lets a carriage return end a line, and yaml-cpp does not.
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  const auto whole = std::make_shared<const Document>(Document{std::move(text), origin});
  // yaml-cpp reads UTF-16 by itself.
  const bool is_utf16 = whole->text.find('\0') != std::string::npos;
  for (int line = 0; const std::string_view bytes : text_lines(is_utf16 ? "" : std::string_view(whole->text), origin)) {
    if (!simdjson::validate_utf8(bytes))
      YamlValue({}, "", line, whole).refuse("it is not UTF-8; save the file as that");
    ++line;
  }
  std::vector<YAML::Node> documents;
  try {
    documents = documents_in(whole->text);
  } catch (const YAML::Exception& error) {
    YamlValue({}, "", error.mark.line, whole)
        .refuse(fmt::format("it is not YAML: {}. Indent with spaces; {}", error.msg, kAboutQuotes));
  }
  std::erase_if(documents, [](const YAML::Node& document) { return document.IsNull(); });
  if (documents.empty()) fail(ErrorCode::kBadRequest, "{} is empty", origin);
  if (documents.size() > 1) YamlValue({}, "", documents[1].Mark().line, whole).refuse("a second document starts here");
  return {documents[0], "the file", documents[0].Mark().line, whole};
}

std::string YamlValue::text() const {
  if (node_.IsNull() || (node_.IsScalar() && trimmed(node_.Scalar()).empty())) refuse(key_ + " has no value");
  if (!node_.IsScalar()) refuse(fmt::format("{} must be one value, and no list or mapping; {}", key_, kAboutQuotes));
  return std::string(trimmed(node_.Scalar()));
}

std::vector<YamlValue> YamlValue::items() const {
  if (node_.IsNull()) return {};
  if (!node_.IsSequence()) return {*this};
  std::vector<YamlValue> all;
  for (const YAML::Node& item : node_) all.push_back({item, key_, item.IsNull() ? line_ : item.Mark().line, document_});
  return all;
}

std::vector<std::string> YamlValue::texts() const {
  std::vector<std::string> all;
  for (const YamlValue& item : items()) {
    if (all.emplace_back(item.text()).find(',') == std::string::npos) continue;
    item.refuse(fmt::format("write a list as [{}]", all.back()));
  }
  return all;
}

std::vector<YamlValue> YamlValue::members() const {
  if (!node_.IsMap() && !node_.IsNull()) refuse(key_ + " must hold lines of the form KEY: VALUE");
  std::vector<YamlValue> all;
  std::set<std::string> seen;
  for (const auto& member : node_) {
    const int line = member.first.Mark().line;
    all.push_back({member.second, YamlValue(member.first, "a key", line, document_).text(), line, document_});
    // An alias can repeat a long text as the key of many values.
    if (all.back().key_.size() > kMaxKeyBytes)
      all.back().refuse(fmt::format("a key has at most {} bytes", kMaxKeyBytes));
    if (!seen.insert(all.back().key_).second) all.back().refuse(all.back().key_ + " stands twice");
  }
  return all;
}

void YamlValue::read_members(const std::map<std::string, Reader>& readers) const {
  for (const YamlValue& member : members()) {
    if (const auto reader = readers.find(member.key_); reader != readers.end()) {
      reader->second(member);
      continue;
    }
    std::vector<std::string> keys;
    keys.reserve(readers.size());
    for (const auto& [key, reader] : readers) keys.push_back(key);
    const std::string suggestion = suggest(member.key_, keys);
    member.refuse(fmt::format("unknown key '{}'{}", member.key_,
                              suggestion.empty() ? "; here the keys are " + join_some(keys, keys.size()) : suggestion));
  }
}

void YamlValue::check(const std::function<void()>& work) const {
  try {
    work();
  } catch (const Error& error) {
    refuse(error.what());
  }
}

std::string YamlValue::place() const { return fmt::format("{}, line {}", document_->origin, std::max(line_, 0) + 1); }

void YamlValue::refuse(std::string_view cause) const { fail(ErrorCode::kBadRequest, "{}: {}", place(), cause); }

}  // namespace skimdex::profile
