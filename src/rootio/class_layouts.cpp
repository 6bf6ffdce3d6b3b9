#include "rootio/class_layouts.h"

#include <TFile.h>
#include <TList.h>
#include <TStreamerElement.h>
#include <TStreamerInfo.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "base/text.h"

namespace skimdex::rootio {
namespace {

using Info = TVirtualStreamerInfo;

constexpr std::size_t kMaxClassDepth = 16;

/// A type name split as `name<arguments...>`, without a leading `const` or `std::`.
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

/// Returns the layout of a built-in ROOT class whose custom streamer does not follow its streamer info.
std::optional<LayoutNode> custom_streamer_layout(const std::string& name) {
  static const std::map<std::string_view, Type> kArrays = {
      {"TArrayC", Type::kInt8},    {"TArrayS", Type::kInt16}, {"TArrayI", Type::kInt32}, {"TArrayL", Type::kInt64},
      {"TArrayL64", Type::kInt64}, {"TArrayF", Type::kFloat}, {"TArrayD", Type::kDouble}};
  static const std::map<std::string_view, NodeKind> kKinds = {{"TString", NodeKind::kText},
                                                              {"TObject", NodeKind::kTObject},
                                                              {"TObjArray", NodeKind::kRootCollection},
                                                              {"TClonesArray", NodeKind::kRootCollection},
                                                              {"TList", NodeKind::kRootCollection},
                                                              {"THashList", NodeKind::kRootCollection},
                                                              {"TCollection", NodeKind::kUnknown},
                                                              {"TMap", NodeKind::kUnknown}};
  if (const auto array = kArrays.find(name); array != kArrays.end()) {
    return LayoutNode{.kind = NodeKind::kNumber,
                      .number = NumberFormat::plain(array->second),
                      .extent = LayoutNode::Extent::kPrefixed};
  }
  if (name == "TDatime") {
    const LayoutNode datime{.kind = NodeKind::kNumber, .name = "fDatime", .number = NumberFormat::plain(Type::kUInt32)};
    return LayoutNode{.kind = NodeKind::kObject, .type_name = name, .children = {datime}, .has_header = false};
  }
  if (name == "TRef" || name == "TRefArray") {
    const LayoutNode id{
        .kind = NodeKind::kNumber, .number = NumberFormat::plain(Type::kUInt32), .is_reference = name == "TRef"};
    return id.is_reference ? id : LayoutNode{.kind = NodeKind::kRootCollection, .type_name = name, .children = {id}};
  }
  const auto kind = kKinds.find(name);
  return kind == kKinds.end() ? std::nullopt : std::optional(LayoutNode{.kind = kind->second, .type_name = name});
}

LayoutNode* find_counter(std::vector<LayoutNode>& members, std::string_view name) {
  for (LayoutNode& node : std::views::reverse(members)) {
    if (node.name == name)
      return node.kind == NodeKind::kNumber && !node.varies() && !node.is_reference ? &node : nullptr;
    if (LayoutNode* inherited = node.is_base ? find_counter(node.children, name) : nullptr) return inherited;
  }
  return nullptr;
}

std::string without_star(std::string_view type_name) {
  return std::string(trimmed(type_name.substr(0, type_name.size() - (type_name.ends_with('*') ? 1 : 0))));
}

/// A class that ROOT stores through a collection proxy, such as ATLAS's DataVector, is described by one member `This`,
/// whose title starts with `<ELEMENT>`. Returns that type, or an empty text for any other class.
std::string element_type_of_proxy(const TStreamerInfo& info) {
  const auto* only = info.GetElements()->GetEntriesFast() == 1
                         ? dynamic_cast<const TStreamerSTL*>(info.GetElements()->UncheckedAt(0))
                         : nullptr;
  if (only == nullptr || std::string_view(only->GetName()) != "This") return "";
  const std::string_view title = only->GetTitle();
  const std::size_t close = title.rfind('>');
  return title.starts_with('<') && close != std::string_view::npos ? std::string(trimmed(title.substr(1, close - 1)))
                                                                   : "";
}

}  // namespace

ClassLayouts::ClassLayouts(TFile& file) : file_(file) {}
ClassLayouts::~ClassLayouts() = default;

TStreamerInfo* ClassLayouts::find(const ClassRef& type) {
  if (!streamer_infos_) {
    streamer_infos_.reset(file_.GetStreamerInfoList());
    if (!streamer_infos_) fail(ErrorCode::kDamaged, "damaged: its descriptions of classes cannot be read");
    streamer_infos_->SetOwner();
    for (TObject* object : *streamer_infos_) {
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

LayoutNode ClassLayouts::value_of(const ClassRef& type) {
  const TypeName parsed(type.name);
  if (parsed.name.ends_with('*')) return {.kind = NodeKind::kPointer, .type_name = type.name};
  if (const auto number = NumberFormat::of_name(parsed.name)) return {.kind = NodeKind::kNumber, .number = *number};
  if (parsed.name == "string") return {.kind = NodeKind::kText, .is_framed = true};
  if (parsed.name == "bitset") {
    // It has a byte for each bit, from bit 0 on. Some releases of ROOT 6 wrote nothing at all.
    LayoutNode bits = sequence_of(type.name, "bool");
    bits.is_tentative = true;
    return bits;
  }
  if (auto special = custom_streamer_layout(parsed.name)) return *std::move(special);
  if (parsed.is_pair()) return pair_of(parsed.arguments[0], parsed.arguments[1]);
  if (parsed.is_sequence()) return sequence_of(type.name, parsed.arguments[0]);
  if (!parsed.is_map()) return object_of(type);

  LayoutNode map{.kind = NodeKind::kCollection, .type_name = type.name, .is_framed = true, .is_map = true};
  ++varying_depth_;
  map.children.push_back(pair_of(parsed.arguments[0], parsed.arguments[1]));
  --varying_depth_;
  return map;
}

LayoutNode ClassLayouts::sequence_of(const std::string& type_name, const std::string& element_type) {
  LayoutNode sequence{.kind = NodeKind::kCollection, .type_name = type_name, .is_framed = true};
  // Following pointers at every depth would lay out a whole graph of classes.
  sequence.holds_pointers = element_type.ends_with('*') && varying_depth_ == 0;
  ++varying_depth_;
  LayoutNode element = value_of({sequence.holds_pointers ? without_star(element_type) : element_type});
  --varying_depth_;
  if (sequence.holds_pointers && element.kind != NodeKind::kObject) element = {.type_name = element_type};
  sequence.may_hold_empty_objects = !sequence.holds_pointers && element.is_empty_object();
  sequence.children.push_back(std::move(element));
  return sequence;
}

LayoutNode ClassLayouts::clone_of(const ClassRef& type) {
  ++varying_depth_;
  LayoutNode clone = value_of(type);
  --varying_depth_;
  return clone;
}

LayoutNode ClassLayouts::pair_of(const std::string& first, const std::string& second) {
  LayoutNode pair{.type_name = fmt::format("pair<{},{}>", first, second),
                  .children = {value_of({first}), value_of({second})}};
  pair.children[0].name = "first";
  pair.children[1].name = "second";
  // A type that the file does not describe may be an enum, which has no byte count to skip by.
  if (std::ranges::count(pair.children, NodeKind::kUnknown, &LayoutNode::kind) == 0) {
    pair.kind = NodeKind::kObject;
  } else {
    pair.children.clear();
  }
  return pair;
}

LayoutNode ClassLayouts::object_of(const ClassRef& type) {
  LayoutNode object{.type_name = type.name};
  TStreamerInfo* info = find(type);
  if (info == nullptr || info->GetElements() == nullptr || open_classes_.size() >= kMaxClassDepth ||
      std::ranges::count(open_classes_, type.name) > 0) {
    return object;
  }
  if (const std::string element_type = element_type_of_proxy(*info); !element_type.empty()) {
    open_classes_.push_back(type.name);
    LayoutNode collection = sequence_of(type.name, element_type);
    open_classes_.pop_back();
    collection.is_tentative = true;
    collection.may_hold_empty_objects |= collection.children[0].kind == NodeKind::kUnknown;
    return collection;
  }
  object.kind = NodeKind::kObject;
  object.class_version = info->GetClassVersion();
  object.class_checksum = info->GetCheckSum();
  open_classes_.push_back(type.name);
  for (auto* element : ROOT::Detail::TRangeStaticCast<TStreamerElement>(*info->GetElements())) {
    // A class can tell ROOT to leave out its TObject base.
    if (element->GetType() == Info::kNoType) continue;
    LayoutNode node = member(*element, object.children);
    object.children.push_back(std::move(node));
  }
  open_classes_.pop_back();
  return object;
}

LayoutNode ClassLayouts::pointer_to(const std::string& type_name) {
  LayoutNode pointer{.kind = NodeKind::kPointer, .type_name = type_name + "*"};
  // Inside another pointer or a collection, the target's members would be arrays of arrays.
  if (varying_depth_ > 0) return pointer;
  ++varying_depth_;
  LayoutNode target = value_of({type_name});
  --varying_depth_;
  if (target.kind == NodeKind::kObject) pointer.children.push_back(std::move(target));
  return pointer;
}

LayoutNode ClassLayouts::number_member(TStreamerElement& element, Scope& earlier) {
  const int code = element.GetType() % Info::kOffsetL;
  LayoutNode node{.kind = NodeKind::kNumber, .is_status_bits = code == Info::kBits};
  if (code == Info::kDouble32 || code == Info::kFloat16) {
    const Type real = code == Info::kDouble32 ? Type::kDouble : Type::kFloat;
    node.number = NumberFormat::reduced(real, element.GetFactor(), element.GetXmin());
  } else if (const auto number = NumberFormat::of_code(code)) {
    node.number = *number;
  } else {
    return {.type_name = element.GetTypeName()};
  }
  if (const auto* array = dynamic_cast<TStreamerBasicPointer*>(&element)) {
    if (element.GetArrayDim() > 0) return {.type_name = element.GetTypeName()};
    node.has_presence_byte = true;
    node.extent = LayoutNode::Extent::kRestOfEntry;
    if (LayoutNode* counter = find_counter(earlier, array->GetCountName())) {
      if (!counter->counter_slot) counter->counter_slot = counter_slots_++;
      node.extent = LayoutNode::Extent::kCounterInEntry;
      node.counter = *counter->counter_slot;
    } else if (!open_classes_.empty()) {
      return {.type_name = element.GetTypeName()};
    }
  }
  return node;
}

LayoutNode ClassLayouts::member(TStreamerElement& element, Scope& earlier) {
  const std::string type_name = element.GetTypeName();
  const bool is_array = element.GetArrayDim() > 0;
  int code = element.GetType();
  if (auto* base = dynamic_cast<TStreamerBase*>(&element)) {
    LayoutNode node = value_of({base->GetName(), base->GetBaseVersion(), base->GetBaseCheckSum()});
    node.is_base = true;
    return node;
  }
  if (is_array && code >= Info::kObject + Info::kOffsetL && code < Info::kSTL) code -= Info::kOffsetL;

  LayoutNode node{.type_name = type_name, .is_framed = true};
  if (dynamic_cast<TStreamerSTL*>(&element) != nullptr) {
    if (!is_array && !type_name.ends_with('*')) node = value_of({type_name});
    if (node.kind != NodeKind::kCollection && node.kind != NodeKind::kText)
      node = {.type_name = type_name, .is_framed = true};
    // A class that derives from a collection has it as a member named after its type.
    if (type_name == element.GetName()) return node;
  } else if (code == Info::kCharStar) {
    node = {.kind = NodeKind::kText, .has_wide_length = true};
  } else if (code > Info::kBase && code < Info::kObject) {
    node = number_member(element, earlier);
  } else if (code == Info::kObjectP || code == Info::kAnyP) {
    node =
        is_array ? LayoutNode{.kind = NodeKind::kPointer, .type_name = type_name} : pointer_to(without_star(type_name));
  } else if (code >= Info::kObject && code <= Info::kAnyp) {
    node = value_of({without_star(type_name)});
    node.is_framed = is_array && code >= Info::kTString && code <= Info::kTNamed;
    if (node.kind == NodeKind::kCollection) node = {.type_name = type_name};
  }
  node.name = element.GetName();
  for (int i = 0; i < std::min(element.GetArrayDim(), 5); ++i) node.sizes.push_back(element.GetMaxIndex(i));
  return node;
}

LayoutNode ClassLayouts::member_of(const ClassRef& owner, std::string_view name, int index) {
  if (TypeName(owner.name).is_pair()) {
    LayoutNode pair = value_of(owner);
    return index < std::ssize(pair.children) ? pair.children[index] : pair;
  }
  TStreamerInfo* info = find(owner);
  if (info == nullptr || info->GetElements() == nullptr) return {.type_name = "member of " + owner.name};
  const TObjArray& elements = *info->GetElements();
  const auto is_named = [&](const TObject* element) {
    return name == element->GetName() || name.ends_with(std::string(".") + element->GetName());
  };
  TObject* found = index < elements.GetEntriesFast() ? elements.UncheckedAt(index) : nullptr;
  if (found == nullptr || !is_named(found)) {
    // The branch of a base class may have the name of its parent, as that of a single ElementLink does.
    if (dynamic_cast<TStreamerBase*>(found) == nullptr) found = nullptr;
    for (TObject* element : elements) found = is_named(element) ? element : found;
  }
  if (found == nullptr) return {.type_name = "member of " + owner.name};
  Scope none;
  return member(*static_cast<TStreamerElement*>(found), none);
}

}  // namespace skimdex::rootio
