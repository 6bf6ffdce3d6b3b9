// A verb's options as every front end gives them: by name, and as text.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace skimdex::verbs {

struct Parameter {
  enum class Type : std::uint8_t {
    kText,
    kNumber,
    kFlag,
    kFileText,  ///< A text. The command line takes a path, and adds it to the arguments as NAME_path.
    kList,      ///< It may be repeated, and has commas between its items.
    kWords,     ///< A kList, except that on the command line each word is one item.
  };

  /// The name in HTTP and in Arguments. The command line has it as --NAME, with - for _, unless it is required.
  const char* name;
  Type type;
  const char* description;
  /// A required parameter is a positional argument of the command line.
  bool is_required = false;
  /// How the command line's help shows the value.
  const char* form = "";
  /// Whether it names a place on the caller's machine, so that HTTP does not offer it.
  bool is_local = false;

  [[nodiscard]] bool is_list() const { return type == Type::kList || type == Type::kWords; }
};

struct Arguments {
  [[nodiscard]] bool has(const std::string& name) const { return values.contains(name); }
  [[nodiscard]] std::vector<std::string> list(const std::string& name) const;
  /// These three return "", 0 and false for a parameter that was not given, and throw if its text has another form.
  [[nodiscard]] std::string text(const std::string& name) const;
  [[nodiscard]] std::uint64_t number(const std::string& name) const;
  [[nodiscard]] bool flag(const std::string& name) const;

  /// Lists have been split into their items.
  std::map<std::string, std::vector<std::string>> values;
  /// What errors put before a parameter's name, such as "--".
  std::string prefix;
};

}  // namespace skimdex::verbs
