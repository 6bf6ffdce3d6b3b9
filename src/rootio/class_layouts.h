#pragma once

#include <map>
#include <memory>

#include "rootio/entry_layout.h"

class TFile;
class TList;
class TStreamerElement;
class TStreamerInfo;

namespace skimdex::rootio {

/// Names one version of a class. A checksum takes precedence over a version; with neither, the newest is meant.
struct ClassRef {
  std::string name;
  int version = 0;
  std::uint32_t checksum = 0;
};

/// Builds the layouts of classes from one file's streamer infos, since ROOT's registry mixes those of all files that it
/// has seen. A type that cannot be described becomes a LayoutNode::Kind::kUnknown.
class ClassLayouts {
 public:
  explicit ClassLayouts(TFile& file);
  ~ClassLayouts();

  /// Returns the layout of a value of any type, as its streamer writes it.
  LayoutNode value_of(const ClassRef& type);
  /// Returns the layout of an element of a TClonesArray.
  LayoutNode clone_of(const ClassRef& type);
  /// Returns the layout of the member or base class `name`. `index` is a hint at its position in the streamer info.
  LayoutNode member_of(const ClassRef& owner, std::string_view name, int index);

 private:
  /// The members so far of the object being laid out. Later members may name one of them as their counter.
  using Scope = std::vector<LayoutNode>;

  TStreamerInfo* find(const ClassRef& type);
  LayoutNode object_of(const ClassRef& type);
  LayoutNode sequence_of(const std::string& type_name, const std::string& element_type);
  LayoutNode pair_of(const std::string& first, const std::string& second);
  LayoutNode pointer_to(const std::string& type_name);
  LayoutNode member(TStreamerElement& element, Scope& earlier);
  LayoutNode number_member(TStreamerElement& element, Scope& earlier);

  TFile& file_;
  /// The list is read on first use, since trees of plain numbers never need it.
  std::unique_ptr<TList> streamer_infos_;
  std::multimap<std::string, TStreamerInfo*, std::less<>> by_name_;
  std::vector<std::string> open_classes_;
  /// The number of collections and pointers around the node being laid out.
  int varying_depth_ = 0;
  std::size_t counter_slots_ = 0;
};

}  // namespace skimdex::rootio
