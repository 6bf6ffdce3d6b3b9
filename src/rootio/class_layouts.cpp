#include "rootio/class_layouts.h"

#include <TFile.h>
#include <TList.h>
#include <TStreamerElement.h>
#include <TStreamerInfo.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text.h"

namespace skimdex {
namespace {

using Info = TVirtualStreamerInfo;
using PartKind = Part::Kind;

constexpr std::size_t kDeepestClass = 16;

/// `name<arguments...>`, without `std::` and `const`.
struct TypeName {
  std::string name;
  std::vector<std::string> arguments;

  explicit TypeName(std::string_view text) {
    for (const std::string_view prefix : {"const ", "std::"}) {
      if (text.starts_with(prefix)) text.remove_prefix(prefix.size());
    }
    const std::size_t open = text.ends_with('>') ? text.find('<') : std::string_view::npos;
    name = text.substr(0, open);
    if (open == std::string_view::npos) return;
    int depth = 0;
    for (std::size_t start = open + 1, i = start; i < text.size(); ++i) {
      if (depth == 0 && (text[i] == ',' || text[i] == '>')) {
        arguments.emplace_back(trimmed(text.substr(start, i - start)));
        start = i + 1;
      }
      depth += static_cast<int>(text[i] == '<') - static_cast<int>(text[i] == '>');
    }
  }

  [[nodiscard]] bool is_sequence() const {
    static const std::set<std::string_view> kNames = {
        "vector",   "list",          "forward_list",       "deque",      "set",
        "multiset", "unordered_set", "unordered_multiset", "ROOT::RVec", "ROOT::VecOps::RVec"};
    return kNames.contains(name) && !arguments.empty();
  }
  [[nodiscard]] bool is_map() const {
    return (name == "map" || name == "multimap" || name == "unordered_map" || name == "unordered_multimap") &&
           arguments.size() >= 2;
  }
  [[nodiscard]] bool is_pair() const { return name == "pair" && arguments.size() == 2; }
};

/// ROOT's own classes whose streamers do not follow their descriptions.
std::optional<Part> hand_streamed(const std::string& name) {
  static const std::map<std::string_view, Type> kArrays = {
      {"TArrayC", Type::kInt8},    {"TArrayS", Type::kInt16}, {"TArrayI", Type::kInt32}, {"TArrayL", Type::kInt64},
      {"TArrayL64", Type::kInt64}, {"TArrayF", Type::kFloat}, {"TArrayD", Type::kDouble}};
  static const std::map<std::string_view, PartKind> kKinds = {{"TString", PartKind::kText},
                                                              {"TObject", PartKind::kTObject},
                                                              {"TRef", PartKind::kTRef},
                                                              {"TObjArray", PartKind::kRootCollection},
                                                              {"TClonesArray", PartKind::kRootCollection},
                                                              {"TRefArray", PartKind::kRootCollection},
                                                              {"TList", PartKind::kRootCollection},
                                                              {"THashList", PartKind::kRootCollection},
                                                              {"TCollection", PartKind::kUnknown},
                                                              {"TMap", PartKind::kUnknown}};
  if (const auto array = kArrays.find(name); array != kArrays.end()) {
    return Part{
        .kind = PartKind::kNumber, .number = NumberFormat::plain(array->second), .extent = Part::Extent::kPrefixed};
  }
  if (name == "TDatime") {
    const Part packed{.kind = PartKind::kNumber, .name = "fDatime", .number = NumberFormat::plain(Type::kUInt32)};
    return Part{.kind = PartKind::kObject, .type_name = name, .parts = {packed}, .has_header = false};
  }
  const auto kind = kKinds.find(name);
  return kind == kKinds.end() ? std::nullopt : std::optional(Part{.kind = kind->second, .type_name = name});
}

Part* find_counter(std::vector<Part>& members, std::string_view name) {
  for (Part& part : std::views::reverse(members)) {
    if (part.name == name) return part.kind == PartKind::kNumber && !part.varies() ? &part : nullptr;
    if (Part* inherited = part.is_base ? find_counter(part.parts, name) : nullptr) return inherited;
  }
  return nullptr;
}

std::string without_star(std::string_view type_name) {
  return std::string(trimmed(type_name.substr(0, type_name.size() - (type_name.ends_with('*') ? 1 : 0))));
}

}  // namespace

ClassLayouts::ClassLayouts(TFile& file) : file_(file) {}
ClassLayouts::~ClassLayouts() = default;

TStreamerInfo* ClassLayouts::find(const ClassRef& type) {
  if (!descriptions_) {
    descriptions_.reset(file_.GetStreamerInfoList());
    if (!descriptions_) fail(ErrorCode::kDamaged, "damaged: its descriptions of classes cannot be read");
    descriptions_->SetOwner();
    for (TObject* object : *descriptions_) {
      if (auto* info = dynamic_cast<TStreamerInfo*>(object)) by_name_.emplace(info->GetName(), info);
    }
  }
  TStreamerInfo* best = nullptr;
  for (auto [next, end] = by_name_.equal_range(type.name); next != end; ++next) {
    TStreamerInfo* info = next->second;
    if (type.checksum != 0 && info->GetCheckSum() == type.checksum) return info;
    if (type.version > 0 && info->GetClassVersion() != type.version) continue;
    if (best == nullptr || info->GetClassVersion() > best->GetClassVersion()) best = info;
  }
  return best;
}

Part ClassLayouts::value_of(const ClassRef& type) {
  const TypeName parsed(type.name);
  if (parsed.name.ends_with('*')) return {.kind = PartKind::kPointer, .type_name = type.name};
  if (const auto number = NumberFormat::of_name(parsed.name)) return {.kind = PartKind::kNumber, .number = *number};
  if (parsed.name == "string") return {.kind = PartKind::kText, .is_framed = true};
  // The order of its bits differs between ROOT versions.
  if (parsed.name == "bitset") return {.type_name = type.name, .is_framed = true};
  if (auto special = hand_streamed(parsed.name)) return *std::move(special);
  if (parsed.is_pair()) return pair_of(parsed.arguments[0], parsed.arguments[1]);
  if (!parsed.is_sequence() && !parsed.is_map()) return object_of(type);

  Part collection{.kind = PartKind::kCollection, .type_name = type.name, .is_framed = true, .is_map = parsed.is_map()};
  ++varying_depth_;
  collection.parts.push_back(parsed.is_map() ? pair_of(parsed.arguments[0], parsed.arguments[1])
                                             : value_of({parsed.arguments[0]}));
  --varying_depth_;
  return collection;
}

Part ClassLayouts::clone_of(const ClassRef& type) {
  ++varying_depth_;
  Part clone = value_of(type);
  --varying_depth_;
  return clone;
}

Part ClassLayouts::pair_of(const std::string& first, const std::string& second) {
  Part pair{.type_name = fmt::format("pair<{},{}>", first, second), .parts = {value_of({first}), value_of({second})}};
  pair.parts[0].name = "first";
  pair.parts[1].name = "second";
  // A type that the file does not describe may be an enum, which has no byte count to skip by.
  if (std::ranges::count(pair.parts, PartKind::kUnknown, &Part::kind) == 0) {
    pair.kind = PartKind::kObject;
  } else {
    pair.parts.clear();
  }
  return pair;
}

Part ClassLayouts::object_of(const ClassRef& type) {
  Part object{.type_name = type.name};
  TStreamerInfo* info = find(type);
  if (info == nullptr || info->GetElements() == nullptr || open_classes_.size() >= kDeepestClass ||
      std::ranges::count(open_classes_, type.name) > 0) {
    return object;
  }
  object.kind = PartKind::kObject;
  object.class_version = info->GetClassVersion();
  object.class_checksum = info->GetCheckSum();
  open_classes_.push_back(type.name);
  for (auto* element : ROOT::Detail::TRangeStaticCast<TStreamerElement>(*info->GetElements())) {
    // A class can tell ROOT to leave out its TObject base.
    if (element->GetType() == Info::kNoType) continue;
    Part part = member(*element, object.parts);
    object.parts.push_back(std::move(part));
  }
  open_classes_.pop_back();
  return object;
}

Part ClassLayouts::pointer_to(const std::string& type_name) {
  Part pointer{.kind = PartKind::kPointer, .type_name = type_name + "*"};
  // Inside another pointer or a collection, its members would be arrays of arrays.
  if (varying_depth_ > 0) return pointer;
  ++varying_depth_;
  Part target = value_of({type_name});
  --varying_depth_;
  if (target.kind == PartKind::kObject) pointer.parts.push_back(std::move(target));
  return pointer;
}

Part ClassLayouts::number_member(TStreamerElement& element, Scope& earlier) {
  const int code = element.GetType() % Info::kOffsetL;
  Part part{.kind = PartKind::kNumber, .is_status_bits = code == Info::kBits};
  if (code == Info::kDouble32 || code == Info::kFloat16) {
    const Type real = code == Info::kDouble32 ? Type::kDouble : Type::kFloat;
    part.number = NumberFormat::packed(real, element.GetFactor(), element.GetXmin());
  } else if (const auto number = NumberFormat::of_code(code)) {
    part.number = *number;
  } else {
    return {.type_name = element.GetTypeName()};
  }
  if (const auto* array = dynamic_cast<TStreamerBasicPointer*>(&element)) {
    if (element.GetArrayDim() > 0) return {.type_name = element.GetTypeName()};
    part.has_presence_byte = true;
    part.extent = Part::Extent::kRestOfCell;
    if (Part* counter = find_counter(earlier, array->GetCountName())) {
      if (!counter->counter_slot) counter->counter_slot = counter_slots_++;
      part.extent = Part::Extent::kCounterInCell;
      part.counter = *counter->counter_slot;
    } else if (!open_classes_.empty()) {
      return {.type_name = element.GetTypeName()};
    }
  }
  return part;
}

Part ClassLayouts::member(TStreamerElement& element, Scope& earlier) {
  const std::string type_name = element.GetTypeName();
  const bool is_array = element.GetArrayDim() > 0;
  int code = element.GetType();
  if (auto* base = dynamic_cast<TStreamerBase*>(&element)) {
    Part part = value_of({base->GetName(), base->GetBaseVersion(), base->GetBaseCheckSum()});
    part.is_base = true;
    return part;
  }
  if (is_array && code >= Info::kObject + Info::kOffsetL && code < Info::kSTL) code -= Info::kOffsetL;

  Part part{.type_name = type_name, .is_framed = true};
  if (dynamic_cast<TStreamerSTL*>(&element) != nullptr) {
    if (!is_array && !type_name.ends_with('*')) part = value_of({type_name});
    if (part.kind != PartKind::kCollection && part.kind != PartKind::kText)
      part = {.type_name = type_name, .is_framed = true};
    // A class that derives from a collection has it as a member named after its type.
    if (type_name == element.GetName()) return part;
  } else if (code == Info::kCharStar) {
    part = {.kind = PartKind::kText, .has_wide_length = true};
  } else if (code > Info::kBase && code < Info::kObject) {
    part = number_member(element, earlier);
  } else if (code == Info::kObjectP || code == Info::kAnyP) {
    part = is_array ? Part{.kind = PartKind::kPointer, .type_name = type_name} : pointer_to(without_star(type_name));
  } else if (code >= Info::kObject && code <= Info::kAnyp) {
    part = value_of({without_star(type_name)});
    part.is_framed = is_array && code >= Info::kTString && code <= Info::kTNamed;
    if (part.kind == PartKind::kCollection) part = {.type_name = type_name};
  }
  part.name = element.GetName();
  for (int i = 0; i < std::min(element.GetArrayDim(), 5); ++i) part.sizes.push_back(element.GetMaxIndex(i));
  return part;
}

Part ClassLayouts::member_of(const ClassRef& owner, std::string_view name, int index) {
  if (TypeName(owner.name).is_pair()) {
    Part pair = value_of(owner);
    return index < std::ssize(pair.parts) ? pair.parts[index] : pair;
  }
  TStreamerInfo* info = find(owner);
  if (info == nullptr || info->GetElements() == nullptr) return {.type_name = "member of " + owner.name};
  const TObjArray& elements = *info->GetElements();
  const auto is_named = [&](const TObject* element) {
    return name == element->GetName() || name.ends_with(std::string(".") + element->GetName());
  };
  TObject* found = index < elements.GetEntriesFast() ? elements.UncheckedAt(index) : nullptr;
  if (found == nullptr || !is_named(found)) {
    found = nullptr;
    for (TObject* element : elements) found = is_named(element) ? element : found;
  }
  if (found == nullptr) return {.type_name = "member of " + owner.name};
  Scope none;
  return member(*static_cast<TStreamerElement*>(found), none);
}

}  // namespace skimdex
