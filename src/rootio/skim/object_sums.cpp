#include "rootio/skim/object_sums.h"

#include <TClass.h>
#include <TEfficiency.h>
#include <TFile.h>
#include <TFileMergeInfo.h>
#include <TH1.h>
#include <THnBase.h>
#include <TKey.h>
#include <TSystem.h>

#include "rootio/decompressor.h"
#include "rootio/skim/join_messages.h"

namespace skimdex::rootio {
namespace {

bool is_addable_class(std::string_view type) {
  return is_histogram_class(type) || type.starts_with("THn") || type == "TEfficiency" ||
         type.starts_with("TParameter<");
}

bool is_list_class(std::string_view type) { return type == "TList" || type == "THashList" || type == "TObjArray"; }

/// Returns the classes of the objects that a stored object points to. The first of each has a tag, and then its name.
std::set<std::string> classes_within(SourceFile& file, const TKey& key, std::string_view stored) {
  constexpr std::string_view kNewClassTag = "\xff\xff\xff\xff";
  constexpr std::size_t kMaxNameBytes = 1024;
  Buffer<char> plain;
  if (std::cmp_greater(key.GetObjlen(), stored.size())) {
    Decompressor().decompress(stored, key.GetObjlen(), plain);
    stored = bytes_of(plain);
  }
  std::set<std::string> names;
  for (std::size_t tag = 0; (tag = stored.find(kNewClassTag, tag)) != std::string_view::npos; ++tag) {
    const std::string_view rest = stored.substr(tag + kNewClassTag.size(), kMaxNameBytes);
    const std::string name(rest.substr(0, rest.find('\0')));
    if (file.file().GetStreamerInfoCache()->FindObject(name.c_str()) != nullptr) names.insert(name);
  }
  return names;
}

/// ROOT crashes on a pointer to a class that it knows only from the file's description.
void require_dictionary(const std::string& type, std::string_view object) {
  const auto is_known = [&] {
    const TClass* known = TClass::GetClass(type.c_str(), true, true);
    return known != nullptr && known->IsLoaded();
  };
  // A histogram that has been drawn holds its box of statistics, or its palette.
  if (is_known() || (gSystem->Load("libHistPainter") >= 0 && is_known())) return;
  throw JoinError(
      fmt::format("{} holds the class {}, so it can be added up only if --load gives its dictionary", object, type));
}

std::vector<TObject*> members_of(TObject& list) {
  std::vector<TObject*> members;
  for (TObject* member : static_cast<TCollection&>(list)) members.push_back(member);
  return members;
}

/// Makes lists own their members, and returns whether anything within `object` can be added.
bool adopt_members(TObject& object) {
  if (!is_list_class(object.ClassName())) return is_addable_class(object.ClassName());
  static_cast<TCollection&>(object).SetOwner();
  bool is_addable = false;
  for (TObject* member : members_of(object)) is_addable |= adopt_members(*member);
  return is_addable;
}

bool has_same_bins(const TAxis& a, const TAxis& b) {
  const auto edges = [](const TAxis& axis) {
    return std::span(axis.GetXbins()->GetArray(), axis.GetXbins()->GetSize());
  };
  // ROOT matches labelled bins by their labels, and reports axes that have grown apart too far to be matched.
  return (a.GetLabels() != nullptr && b.GetLabels() != nullptr) || (a.CanExtend() && b.CanExtend()) ||
         (a.GetNbins() == b.GetNbins() && a.GetXmin() == b.GetXmin() && a.GetXmax() == b.GetXmax() &&
          std::ranges::equal(edges(a), edges(b)));
}

std::vector<const TAxis*> axes_of(const TObject& object) {
  const std::string_view type = object.ClassName();
  if (type == "TEfficiency") return axes_of(*static_cast<const TEfficiency&>(object).GetTotalHistogram());
  if (is_histogram_class(type)) {
    const auto& histogram = static_cast<const TH1&>(object);
    return {histogram.GetXaxis(), histogram.GetYaxis(), histogram.GetZaxis()};
  }
  std::vector<const TAxis*> axes;
  if (!type.starts_with("THn")) return axes;
  const auto& histogram = static_cast<const THnBase&>(object);
  for (int axis = 0; axis < histogram.GetNdimensions(); ++axis) axes.push_back(histogram.GetAxis(axis));
  return axes;
}

}  // namespace

bool is_histogram_class(std::string_view type) {
  return type.starts_with("TH1") || type.starts_with("TH2") || type.starts_with("TH3") || type.starts_with("TProfile");
}

std::unique_ptr<TObject> read_summand(SourceFile& file, TKey& key, std::string_view stored) {
  const std::string_view type = key.GetClassName();
  if (!is_addable_class(type) && !is_list_class(type)) return nullptr;
  std::set<std::string> classes = classes_within(file, key, stored);
  classes.emplace(type);
  if (std::ranges::none_of(classes, is_addable_class)) return nullptr;
  load_histogram_classes();
  for (const std::string& name : classes) require_dictionary(name, key.GetName());
  take_root_error();
  std::unique_ptr<TObject> object(key.ReadObj());
  if (!object) fail(ErrorCode::kDamaged, "the object {} cannot be read: {}", key.GetName(), take_root_error());
  // The object outlives its file.
  if (const ROOT::DirAutoAdd_t set_folder = object->IsA()->GetDirectoryAutoAdd()) set_folder(object.get(), nullptr);
  adopt_members(*object);
  return object;
}

bool add_to(TObject& sum, TObject& more) {
  if (sum.IsA() != more.IsA()) return false;
  if (is_list_class(sum.ClassName())) {
    return std::ranges::equal(members_of(sum), members_of(more), [](TObject* a, TObject* b) {
      return a->IsA() == b->IsA() &&
             (!adopt_members(*a) || (std::string_view(a->GetName()) == b->GetName() && add_to(*a, *b)));
    });
  }
  const ROOT::MergeFunc_t merge = sum.IsA()->GetMerge();
  const auto fit = [](const TAxis* a, const TAxis* b) { return has_same_bins(*a, *b); };
  if (merge == nullptr || !std::ranges::equal(axes_of(sum), axes_of(more), fit)) return false;
  TList others;
  others.Add(&more);
  TFileMergeInfo no_options(nullptr);
  take_root_error();
  return merge(&sum, &others, &no_options) != -1 && take_root_error().empty();
}

}  // namespace skimdex::rootio
