#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

class TFile;
class TList;
class TStreamerInfo;

namespace skimdex::rootio {

/// Serializes a file's streamer infos (its descriptions of classes) and schema evolution rules.
std::string encode_streamer_infos(TFile& file);

/// Merges the streamer infos of all sources of one output, and detects conflicts between them.
class ClassCatalog {
 public:
  /// The catalog adds each streamer info that the output needs to `stored`.
  explicit ClassCatalog(TList& stored) : stored_(stored) {}

  /// Registers the source whose entries come next. `encoded` is the result of encode_streamer_infos().
  void enter_source(const std::string& encoded, const std::string& address);

  /// Throws if `type`, or a class within it, is described differently by the current source and an earlier one.
  void require_consistent(std::string_view type, std::string_view branch) const;

  /// Returns whether the current source and an earlier one differ on any class.
  [[nodiscard]] bool has_conflicts() const { return current_conflicts_ != nullptr && !current_conflicts_->empty(); }
  [[nodiscard]] bool describes(std::string_view name) const { return classes_.contains(name); }
  /// Returns true only if objects of this class are known to hold no pointers, at any depth.
  bool is_pointer_free(std::string_view name);

 private:
  struct Class {
    std::string first_address;
    std::vector<const TStreamerInfo*> versions;
  };
  using Names = std::set<std::string, std::less<>>;

  Names merge(const std::string& encoded, const std::string& address);
  /// Returns `type` and the types of its bases, members and items at any depth. A pointer type keeps its `*`.
  [[nodiscard]] Names types_within(std::string_view type) const;

  TList& stored_;
  std::map<std::string, Class, std::less<>> classes_;
  Names rules_;
  /// Maps the checksum of a source's streamer infos to the classes on which it differs from earlier sources.
  std::map<std::uint64_t, Names> conflicts_;
  const Names* current_conflicts_ = nullptr;
  std::string current_address_;
  std::map<std::string, bool, std::less<>> pointer_free_;
};

}  // namespace skimdex::rootio
