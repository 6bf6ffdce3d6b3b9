#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

class TFile;
class TList;
class TStreamerInfo;

namespace skimdex {

/// The descriptions of classes (streamer infos) and the schema rules that a file holds, as bytes.
std::string pack_class_descriptions(TFile& file);

/// The descriptions of classes from all sources of one output.
class ClassCatalog {
 public:
  /// Adds to `stored` each description that the output needs.
  explicit ClassCatalog(TList& stored) : stored_(stored) {}

  /// Takes in what pack_class_descriptions() gave for the source whose cells come next.
  void enter_source(const std::string& packed, const std::string& address);

  /// Throws if `type`, or a class within it, is described differently by the current source and an earlier one.
  void require_consistent(std::string_view type, std::string_view branch) const;

  [[nodiscard]] bool describes(std::string_view name) const { return classes_.contains(name); }
  /// True only if an object of this class is known to hold no pointer to another, at any depth.
  bool is_pointer_free(std::string_view name);

 private:
  struct Class {
    std::string first_address;
    std::vector<const TStreamerInfo*> versions;
  };
  using Names = std::set<std::string, std::less<>>;

  Names merge(const std::string& packed, const std::string& address);
  /// `type`, and the types of its bases, members and items at any depth. A pointer keeps its `*`.
  [[nodiscard]] Names types_within(std::string_view type) const;

  TList& stored_;
  std::map<std::string, Class, std::less<>> classes_;
  Names rules_;
  /// By the checksum of a source's descriptions: the classes on which it differs from earlier sources.
  std::map<std::uint64_t, Names> conflicts_;
  const Names* current_conflicts_ = nullptr;
  std::string current_address_;
  std::map<std::string, bool, std::less<>> pointer_free_;
};

}  // namespace skimdex
