#include "profile/read_profile.h"

#include <filesystem>
#include <set>

#include "base/text.h"
#include "expr/parser.h"
#include "profile/pattern.h"
#include "profile/yaml_value.h"

namespace skimdex::profile {
namespace {

using Readers = std::map<std::string, YamlValue::Reader>;

YamlValue::Reader into(std::string& text) {
  return [&text](const YamlValue& value) { text = value.text(); };
}

YamlValue::Reader into(std::vector<std::string>& texts) {
  return [&texts](const YamlValue& value) { texts = value.texts(); };
}

YamlValue::Reader expression_into(std::string& text) {
  return [&text](const YamlValue& value) {
    text = value.text();
    value.check([&] { expr::parse(text); });
  };
}

/// The purpose of a FileMatcher, which decides the YAML keys that it may have.
enum class Use : std::uint8_t { kTest, kValue, kSum };

tag_index::FileMatcher read_matcher(const YamlValue& value, Use use) {
  tag_index::FileMatcher matcher;
  if (use != Use::kTest && !value.is_mapping()) {
    expression_into(matcher.expression)(value);
    return matcher;
  }
  const auto names_histogram = [](const YamlValue& member) { return member.key() == "histogram"; };
  if (use == Use::kSum && std::ranges::any_of(value.members(), names_histogram)) {
    value.read_members({{"histogram", into(matcher.tree)}});
    return matcher;
  }
  Readers readers{{"path", into(matcher.path)},
                  {"tree", into(matcher.tree)},
                  {"branches", into(matcher.branches)},
                  {"if", expression_into(matcher.condition)}};
  if (use != Use::kTest) readers["value"] = expression_into(matcher.expression);
  if (use == Use::kValue) readers["is"] = into(matcher.text);
  value.read_members(readers);
  value.check([&] { search_pattern(matcher.path, ""); });
  if (matcher == tag_index::FileMatcher()) value.refuse(value.key() + " has nothing to look for");
  if (!matcher.text.empty() && !matcher.expression.empty()) value.refuse("give `is` or `value`, and not both");
  if (use == Use::kSum && matcher.expression.empty()) value.refuse(value.key() + " needs a `value`");
  if (use == Use::kValue && (matcher.expression + matcher.text + matcher.path).empty()) {
    value.refuse(value.key() + " needs `value`, `is` or `path`");
  }
  return matcher;
}

std::vector<tag_index::FileMatcher> read_matchers(const YamlValue& value, Use use) {
  std::vector<tag_index::FileMatcher> matchers;
  for (const YamlValue& item : value.items()) matchers.push_back(read_matcher(item, use));
  return matchers;
}

class ProfileReader {
 public:
  explicit ProfileReader(std::span<const tag_index::ProfileText> all) : all_(all) {}

  tag_index::Profile read(std::size_t index) && {
    apply(index);
    return std::move(profile_);
  }

 private:
  void apply(std::size_t index) {
    applied_.insert(index);
    const tag_index::ProfileText& file = all_[index];
    const std::string origin = "the profile " + (file.path.empty() ? file.name : file.path);
    const YamlValue top = YamlValue::load(file.yaml, origin);
    for (const YamlValue& member : top.members()) {
      if (member.key() == "extends") apply(base_named(member));
    }
    profile_.name = file.name;
    const auto label = [this](const YamlValue& value) { read_label(value); };
    const auto each_member = [this](void (ProfileReader::*reader)(const YamlValue&)) {
      return [this, reader](const YamlValue& value) {
        for (const YamlValue& member : value.members()) (this->*reader)(member);
      };
    };
    std::string description;
    top.read_members({
        {"extends", [](const YamlValue&) {}},
        {"name", into(profile_.name)},
        {"description", into(description)},
        {"recognise", [this](const YamlValue& value) { profile_.recognisers = read_matchers(value, Use::kTest); }},
        {"tree", into(profile_.trees)},
        {"ids", [this](const YamlValue& value) { read_ids(value); }},
        {"kinds", [this](const YamlValue& value) { read_kinds(value); }},
        {expr::kVersionLabel, label},
        {expr::kSimulatedLabel, label},
        {"labels", each_member(&ProfileReader::read_label)},
        {"sum_of_weights",
         [this](const YamlValue& value) { profile_.sum_of_weights = read_matchers(value, Use::kSum); }},
        {"tags", [this](const YamlValue& value) { read_tags(value); }},
        {"define", each_member(&ProfileReader::read_definition)},
        {"collections", [this](const YamlValue& value) { read_collections(value); }},
        {"plugins", [&](const YamlValue& value) { read_plugins(value, file.path); }},
        {"side_trees", into(profile_.side_trees)},
        {"needed_trees", into(profile_.needed_trees)},
        {"objects", into(profile_.objects)},
        {"left_out", into(profile_.left_out)},
        {"linked_trees", into(profile_.linked_trees)},
        {"warning_if_empty", into(profile_.warning_if_empty)},
    });
  }

  [[nodiscard]] std::size_t base_named(const YamlValue& value) const {
    std::vector<std::string> names;
    for (std::size_t index = 0; index < all_.size(); ++index) {
      if (!applied_.contains(index) && names.emplace_back(all_[index].name) == value.text()) return index;
    }
    value.refuse(fmt::format("there is no profile {} to extend, only {}", value.text(), join_some(names)));
  }

  void read_ids(const YamlValue& value) {
    profile_.ids = value.texts();
    if (profile_.ids.size() > 3) value.refuse("an id has at most three columns: [RUN, LUMI, EVENT]");
  }

  void read_kinds(const YamlValue& value) {
    std::vector<tag_index::FileMatcher>& matchers = profile_.labels[expr::kKindLabel] = {};
    for (const YamlValue& kind : value.members()) {
      if (kind.items().empty()) kind.refuse(kind.key() + " has nothing to look for");
      for (const tag_index::FileMatcher& matcher : read_matchers(kind, Use::kTest))
        matchers.emplace_back(matcher).text = kind.key();
    }
  }

  void read_label(const YamlValue& value) {
    value.check([&] { expr::require_plain_name(value.key(), "label"); });
    profile_.labels[value.key()] = read_matchers(value, Use::kValue);
  }

  void read_note(const YamlValue& value, Readers readers) {
    tag_index::TagNote note{value.key()};
    readers.insert({{"unit", into(note.unit)}, {"description", into(note.description)}});
    value.read_members(readers);
    if (!note.unit.empty() || !note.description.empty()) profile_.notes.push_back(std::move(note));
  }

  void read_tags(const YamlValue& value) {
    for (const YamlValue& item : value.items()) {
      if (!item.is_mapping()) {
        std::ranges::move(item.texts(), std::back_inserter(profile_.tags));
        continue;
      }
      for (const YamlValue& tag : item.members()) {
        profile_.tags.push_back(tag.key());
        read_note(tag, {});
      }
    }
  }

  /// A redefined name keeps its position, so the definitions that build on it use the new expression.
  void read_definition(const YamlValue& value) {
    value.check([&] { expr::require_plain_name(value.key(), "definition"); });
    auto place = std::ranges::find(profile_.definitions, value.key(), &expr::Definition::name);
    if (place == profile_.definitions.end()) place = profile_.definitions.insert(place, {value.key()});
    const YamlValue::Reader expression = expression_into(place->expression);
    value.is_mapping() ? read_note(value, {{"value", expression}}) : expression(value);
    if (place->expression.empty()) value.refuse(value.key() + " needs a `value`");
  }

  void read_collections(const YamlValue& value) {
    expr::CollectionNames& names = profile_.collections = {};
    value.read_members({{"suffixes", into(names.suffixes)}, {"prefixes", into(names.prefixes)}});
  }

  void read_plugins(const YamlValue& value, const std::filesystem::path& profile_path) {
    for (const YamlValue& item : value.items()) {
      profile_.plugins.push_back({(profile_path.parent_path() / item.text()).lexically_normal()});
    }
  }

  std::span<const tag_index::ProfileText> all_;
  std::set<std::size_t> applied_;
  tag_index::Profile profile_;
};

}  // namespace

tag_index::Profile read_profile(std::span<const tag_index::ProfileText> all, std::size_t index) {
  return ProfileReader(all).read(index);
}

}  // namespace skimdex::profile
