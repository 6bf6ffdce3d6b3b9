#pragma once

#include <set>

#include "skim/source_census.h"

namespace skimdex::skim {

/// Decides what a skim does with the trees and objects beside the events. Each path is filtered like the events,
/// carried whole, or left out, and that alike for all sources, so that no sum lacks a file unnoticed.
class CarriedContents {
 public:
  /// A pick is no sample of its files, so by default it gets none of what they count. A part for each file joins
  /// nothing.
  enum class Purpose : std::uint8_t { kSkim, kPick, kPartForEachFile };

  /// `globs` are SkimOptions::carry. The snapshot must outlive this object.
  CarriedContents(const tag_index::Snapshot& snapshot, const SourceCensus& census, std::vector<std::string> globs,
                  Purpose purpose);

  /// Leaves a source only the side trees, trees in step and objects that the outputs get from it.
  void apply(SkimSource& source) const;
  /// Returns the first source of each kind, after apply().
  [[nodiscard]] const std::vector<SkimSource>& models() const { return models_; }

  /// Throws if other trees refer to the entries of a filtered one by their numbers.
  void require_no_broken_links();
  /// Returns whether carried trees refer to each other, so that two folders of one name cannot be joined.
  [[nodiscard]] bool has_links() const { return has_links_; }

  /// Returns whether neither the user nor the profile has asked for a tree or object.
  [[nodiscard]] bool is_optional(const std::string& path) const;
  /// Returns whether an output gets this side tree from every file that it has events of.
  [[nodiscard]] bool is_needed(const std::string& path) const;
  [[nodiscard]] std::vector<std::string> required_objects() const;

  void leave_out(const std::string& path, const std::string& reason);
  /// Returns what the user should know of these outputs.
  [[nodiscard]] std::vector<std::string> notices(const std::vector<std::string>& outputs) const;

 private:
  struct Item;

  [[nodiscard]] std::map<std::string, Item> gather(const SourceCensus& census) const;
  /// Returns whether the last of the user's globs that matches a path asks for it. It is empty if none matches.
  [[nodiscard]] std::optional<bool> choice_of(const std::string& path) const;
  [[nodiscard]] bool is_named_by_profile(const std::string& path) const;
  [[nodiscard]] bool is_in_step(const std::string& path, const Item& item);
  /// Returns an empty text for what is carried.
  [[nodiscard]] std::string why_left_out(const std::string& path, const Item& item, bool is_in_step) const;
  [[nodiscard]] bool is_filtered(const tag_index::FileRecord& file, const std::string& path) const;

  const tag_index::Snapshot& snapshot_;
  const tag_index::Settings& settings_;
  std::vector<SkimSource> models_;
  std::vector<std::string> globs_;
  Purpose purpose_;
  std::set<std::string> in_step_;
  std::set<std::string> removed_;
  /// The reason for each path that is left out without the user's asking.
  std::map<std::string, std::string> left_out_;
  std::set<std::string> warnings_;
  bool has_links_ = false;
};

}  // namespace skimdex::skim
