#pragma once

#include <map>
#include <memory>

#include "rootio/cell_layout.h"

class TFile;
class TList;
class TStreamerElement;
class TStreamerInfo;

namespace skimdex {

/// One version of a class. The checksum decides where it is known; with neither, the newest version is meant.
struct ClassRef {
  std::string name;
  int version = 0;
  std::uint32_t checksum = 0;
};

/// Lays out classes from one file's own descriptions of them; ROOT's registry mixes those of all files it has seen.
/// What cannot be laid out becomes a Part::Kind::kUnknown.
class ClassLayouts {
 public:
  explicit ClassLayouts(TFile& file);
  ~ClassLayouts();

  /// A value of any type, as its streamer writes it.
  Part value_of(const ClassRef& type);
  /// The element of a TClonesArray.
  Part clone_of(const ClassRef& type);
  /// The member or base class `name`, which is likely the one at `index`.
  Part member_of(const ClassRef& owner, std::string_view name, int index);

 private:
  /// The parts that later members of the object being laid out may name as their counter.
  using Scope = std::vector<Part>;

  TStreamerInfo* find(const ClassRef& type);
  Part object_of(const ClassRef& type);
  Part pair_of(const std::string& first, const std::string& second);
  Part pointer_to(const std::string& type_name);
  Part member(TStreamerElement& element, Scope& earlier);
  Part number_member(TStreamerElement& element, Scope& earlier);

  TFile& file_;
  /// Read on first use, since trees of plain numbers never need it.
  std::unique_ptr<TList> descriptions_;
  std::multimap<std::string, TStreamerInfo*, std::less<>> by_name_;
  std::vector<std::string> open_classes_;
  /// Collections and pointers around the part being laid out.
  int varying_depth_ = 0;
  std::size_t counter_slots_ = 0;
};

}  // namespace skimdex
