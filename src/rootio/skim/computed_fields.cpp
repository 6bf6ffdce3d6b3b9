#include "rootio/skim/computed_fields.h"

#include <ROOT/RField.hxx>

#include "rootio/skim/field_plan.h"

namespace skimdex::rootio {
namespace {

/// Returns the lists of each counter that is computed too, by the counter's name.
std::map<std::string, std::vector<const ColumnForm*>> lists_by_counter(const std::vector<ColumnForm>& forms) {
  std::set<std::string_view> names;
  for (const ColumnForm& form : forms) names.insert(form.name);
  std::map<std::string, std::vector<const ColumnForm*>> lists;
  for (const ColumnForm& form : forms) {
    if (names.contains(form.counter)) lists[form.counter].push_back(&form);
  }
  return lists;
}

std::string collection_of(const std::string& counter) { return "_collection_" + counter; }
std::string member_of(const ColumnForm& list) {
  return fmt::format("{}._0.{}", collection_of(list.counter), list.name);
}

std::unique_ptr<ROOT::RFieldBase> field_of(const std::string& name, const std::string& type) {
  return ROOT::RFieldBase::Create(name, type).Unwrap();
}

}  // namespace

void add_computed_fields(const std::vector<ColumnForm>& forms, ROOT::RNTupleModel& model) {
  const auto counted = lists_by_counter(forms);
  for (const auto& [counter, lists] : counted) {
    std::vector<std::unique_ptr<ROOT::RFieldBase>> members;
    for (const ColumnForm* list : lists) members.push_back(field_of(list->name, field_type_name(list->type)));
    model.AddField(ROOT::RVectorField::CreateUntyped(collection_of(counter),
                                                     std::make_unique<ROOT::RRecordField>("_0", std::move(members))));
  }
  for (const ColumnForm& form : forms) {
    std::string type = field_type_name(form.type);
    if (counted.contains(form.name)) {
      model
          .AddProjectedField(field_of(form.name, "ROOT::RNTupleCardinality<std::uint32_t>"),
                             [&](const std::string&) { return collection_of(form.name); })
          .ThrowOnError();
    } else if (counted.contains(form.counter)) {
      const auto source = [&](const std::string& name) {
        return name == form.name ? collection_of(form.counter) : member_of(form);
      };
      model.AddProjectedField(field_of(form.name, fmt::format("ROOT::VecOps::RVec<{}>", type)), source).ThrowOnError();
    } else {
      for (std::uint32_t level = 0; level < form.depth; ++level) type = fmt::format("std::vector<{}>", type);
      model.AddField(field_of(form.name, type));
    }
  }
}

ComputedFields::ComputedFields(const std::vector<ColumnForm>& forms, PageWriter& writer)
    : forms_(forms), writer_(writer) {
  const auto counted = lists_by_counter(forms);
  for (const ColumnForm& form : forms) {
    std::vector<std::uint32_t>& streams = streams_.emplace_back();
    std::string field = counted.contains(form.name)      ? collection_of(form.name)
                        : counted.contains(form.counter) ? member_of(form)
                                                         : form.name;
    for (std::uint32_t level = 0; level < form.depth && !counted.contains(form.counter); ++level, field += "._0")
      streams.push_back(writer.stream_named(field, 0).value());
    streams.push_back(writer.stream_named(field, 0).value());
    if (form.type == Type::kText) streams.push_back(writer.stream_named(field, 1).value());
  }
}

void ComputedFields::append(std::size_t column, const ColumnSlice& slice) {
  const std::vector<std::uint32_t>& streams = streams_[column];
  for (std::size_t level = 0; level + 1 < streams.size(); ++level)
    writer_.append(streams[level], Type::kUInt32, bytes_of(slice.lengths[level]));
  const Type type = forms_[column].type;
  writer_.append(streams.back(), type == Type::kText ? Type::kInt8 : type, slice.bytes);
}

}  // namespace skimdex::rootio
