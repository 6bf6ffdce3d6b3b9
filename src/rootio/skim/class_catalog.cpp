#include "rootio/skim/class_catalog.h"

#include <TBufferFile.h>
#include <TClassEdit.h>
#include <TClassTable.h>
#include <TFile.h>
#include <TROOT.h>
#include <TStreamerElement.h>
#include <TStreamerInfo.h>

#include <algorithm>
#include <memory>

#include "base/checksum.h"
#include "base/fail.h"
#include "base/text.h"
#include "rootio/skim/join_messages.h"
#include "rootio/source_file.h"

namespace skimdex::rootio {
namespace {

constexpr const char* kRulesName = "listOfRules";

bool is_standard_container(const std::string& type) {
  return TClassEdit::IsSTLCont(type) != ROOT::kNotSTL || TClassEdit::IsStdPair(type);
}

bool is_plain_without_description(std::string_view type) {
  return type == "TObject" || type == "TString" || type == "string" || type.starts_with("TArray");
}

/// Returns `int` and `vector<A*>` for `map<int,vector<A*> >`.
std::vector<std::string> template_arguments(std::string_view type) {
  std::vector<std::string> arguments;
  std::size_t start = type.find('<') + 1;
  int depth = 0;
  for (std::size_t at = start; at < type.size() && depth >= 0; ++at) {
    if (depth == 0 && (type[at] == ',' || type[at] == '>')) {
      arguments.emplace_back(trimmed(type.substr(start, at - start)));
      start = at + 1;
    }
    depth += static_cast<int>(type[at] == '<') - static_cast<int>(type[at] == '>');
  }
  return arguments;
}

}  // namespace

std::string encode_streamer_infos(TFile& file) {
  const std::unique_ptr<TList> descriptions(file.GetStreamerInfoList());
  if (!descriptions) fail(ErrorCode::kDamaged, "its descriptions of classes cannot be read: {}", take_root_error());
  TBufferFile buffer(TBuffer::kWrite);
  descriptions->Streamer(buffer);
  return {buffer.Buffer(), static_cast<std::size_t>(buffer.Length())};
}

void ClassCatalog::enter_source(const std::string& encoded, const std::string& address) {
  const auto [place, is_new] = conflicts_.try_emplace(checksum(encoded));
  if (is_new && !encoded.empty()) place->second = merge(encoded, address);
  current_conflicts_ = &place->second;
  current_address_ = address;
}

ClassCatalog::Names ClassCatalog::merge(const std::string& encoded, const std::string& address) {
  TBufferFile buffer(TBuffer::kRead, static_cast<int>(encoded.size()), const_cast<char*>(encoded.data()), false);
  TList incoming;
  incoming.Streamer(buffer);
  incoming.SetOwner();
  pointer_free_.clear();

  std::map<std::string, std::vector<TStreamerInfo*>> by_name;
  for (TObject* object : incoming) {
    if (auto* info = dynamic_cast<TStreamerInfo*>(object)) by_name[info->GetName()].push_back(info);
    const auto* rules = dynamic_cast<TList*>(object);
    if (rules == nullptr) continue;
    if (rules_.empty() && !rules->IsEmpty()) {
      auto* stored_rules = new TList;
      stored_rules->SetName(kRulesName);
      stored_rules->SetOwner();
      stored_.Add(stored_rules);
    }
    for (const TObject* rule : *rules) {
      if (rules_.emplace(rule->GetName()).second) {
        static_cast<TList*>(stored_.FindObject(kRulesName))->Add(rule->Clone());
      }
    }
  }

  Names conflicts;
  for (const auto& [name, infos] : by_name) {
    Class& known = classes_.try_emplace(name, address).first->second;
    const auto is_known = [&](const TStreamerInfo* info) {
      return std::ranges::any_of(known.versions,
                                 [&](auto* other) { return other->GetCheckSum() == info->GetCheckSum(); });
    };
    // ROOT reads every version of its own classes, and the checksums of containers vary with the compiler.
    const bool is_roots_own = TClassTable::GetDict(name.c_str()) != nullptr || is_standard_container(name);
    if (!known.versions.empty() && !is_roots_own && std::ranges::none_of(infos, is_known)) {
      conflicts.insert(name);
      continue;
    }
    for (TStreamerInfo* info : infos) {
      const bool has_version =
          std::ranges::count(known.versions, info->GetClassVersion(), &TStreamerInfo::GetClassVersion) > 0;
      if (has_version && (is_roots_own || is_known(info))) continue;
      known.versions.push_back(info);
    }
  }
  // Keep the source's order, since ROOT builds emulated classes in the order in which it meets them.
  std::vector<TObject*> adopted;
  for (TObject* object : incoming) {
    const auto found = classes_.find(object->GetName());
    if (found != classes_.end() && std::ranges::count(found->second.versions, object) > 0) adopted.push_back(object);
  }
  for (TObject* object : adopted) stored_.Add(incoming.Remove(object));
  return conflicts;
}

ClassCatalog::Names ClassCatalog::types_within(std::string_view type) const {
  Names found;
  std::vector<std::string> waiting{std::string(type)};
  while (!waiting.empty()) {
    const auto [place, is_new] = found.insert(std::move(waiting.back()));
    waiting.pop_back();
    const std::string& name = *place;
    if (!is_new) continue;
    if (name.ends_with('*')) {
      waiting.push_back(name.substr(0, name.size() - 1));
    } else if (is_standard_container(name)) {
      std::ranges::move(template_arguments(name), std::back_inserter(waiting));
    } else if (const auto described = classes_.find(name); described != classes_.end()) {
      for (const TStreamerInfo* info : described->second.versions) {
        for (const auto* member : ROOT::Detail::TRangeStaticCast<TStreamerElement>(*info->GetElements())) {
          if (member->IsA() == TStreamerBase::Class()) {
            waiting.emplace_back(member->GetName());
          } else if (member->GetType() >= TVirtualStreamerInfo::kObject) {
            waiting.emplace_back(member->GetTypeName());
          }
        }
      }
    }
  }
  return found;
}

void ClassCatalog::require_consistent(std::string_view type, std::string_view branch) const {
  if (!has_conflicts()) return;
  for (const std::string& name : types_within(type)) {
    if (!current_conflicts_->contains(name)) continue;
    throw JoinError(fmt::format("branch {} cannot be joined: it holds the class {}, which differs between {} and {}",
                                branch, name, classes_.at(name).first_address, current_address_));
  }
}

bool ClassCatalog::is_pointer_free(std::string_view name) {
  if (const auto known = pointer_free_.find(name); known != pointer_free_.end()) return known->second;
  // The name comes from a raw entry and may be any bytes, on which ROOT's parsers of type names can throw.
  if (!describes(name)) return is_plain_without_description(name);
  const auto is_plain = [&](const std::string& type) {
    if (type.ends_with('*')) return false;
    if (is_plain_without_description(type)) return true;
    if (is_standard_container(type) || gROOT->GetListOfTypes()->FindObject(type.c_str()) != nullptr) return true;
    // ROOT's collections write their items with custom streamers, which no streamer info describes.
    return describes(type) && type != "TCollection" && type != "TSeqCollection";
  };
  return pointer_free_.emplace(name, std::ranges::all_of(types_within(name), is_plain)).first->second;
}

}  // namespace skimdex::rootio
