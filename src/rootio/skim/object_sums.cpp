#include "rootio/skim/object_sums.h"

#include <TClass.h>
#include <TEfficiency.h>
#include <TFileMergeInfo.h>
#include <TH1.h>
#include <THnBase.h>
#include <TKey.h>

#include "rootio/source_file.h"

namespace skimdex::rootio {
namespace {

bool is_addable_class(std::string_view type) {
  return is_histogram_class(type) || type.starts_with("THn") || type == "TEfficiency" ||
         type.starts_with("TParameter<");
}

bool is_list_class(std::string_view type) { return type == "TList" || type == "THashList" || type == "TObjArray"; }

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

std::unique_ptr<TObject> read_summand(TKey& key) {
  const std::string_view type = key.GetClassName();
  if (!is_addable_class(type) && !is_list_class(type)) return nullptr;
  load_histogram_classes();
  take_root_error();
  std::unique_ptr<TObject> object(key.ReadObj());
  const std::string error = take_root_error();
  if (!object && is_addable_class(type))
    fail(ErrorCode::kDamaged, "the object {} cannot be read: {}", key.GetName(), error);
  if (!object) return nullptr;
  // The object outlives its file.
  if (const ROOT::DirAutoAdd_t set_folder = object->IsA()->GetDirectoryAutoAdd()) set_folder(object.get(), nullptr);
  return adopt_members(*object) && (error.empty() || is_addable_class(type)) ? std::move(object) : nullptr;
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
