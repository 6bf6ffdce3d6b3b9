#include "rootio/sample/table.h"

#include <TFile.h>
#include <TTree.h>

#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <algorithm>

#include "rootio/skim/branch_form.h"

namespace skimdex::rootio {
namespace {

/// Adds a field to `model`, and returns a function that copies the branch's current values into it.
template <typename T>
std::function<void()> add_field(ROOT::RNTupleModel& model, const Table::Branch& branch) {
  const T* values = reinterpret_cast<const T*>(branch.values.data());
  if (branch.count == nullptr) {
    return [values, field = model.MakeField<T>(branch.name, branch.title)] { *field = *values; };
  }
  return [values, count = branch.count, field = model.MakeField<std::vector<T>>(branch.name, branch.title)] {
    field->assign(values, values + *count);
  };
}

}  // namespace

std::string Table::name_of_scalar(const void* value) const {
  return std::ranges::find(branches_, value, [](const Branch& branch) -> const void* { return branch.values.data(); })
      ->name;
}

void Table::write_tree(OutputFile& output, std::uint64_t entries, const Generator& generate) {
  TTree tree(name_.c_str(), name_.c_str(), 99, &output.file());
  tree.SetAutoSave(0);
  for (Branch& branch : branches_) {
    const std::string leaf =
        fmt::format("{}{}/{}", branch.name, branch.count ? '[' + branch.counter + ']' : "", leaf_code(branch.type));
    tree.Branch(branch.name.c_str(), static_cast<void*>(branch.values.data()), leaf.c_str())
        ->SetTitle(branch.title.c_str());
  }
  for (std::uint64_t entry = 0; entry < entries; ++entry) {
    generate(entry);
    if (tree.Fill() < 0) output.check();
  }
  const TDirectory::TContext write_there(&output.file());
  tree.Write();
  output.check();
}

void Table::write_rntuple(OutputFile& output, std::uint64_t entries, const Generator& generate) {
  auto model = ROOT::RNTupleModel::Create();
  std::vector<std::function<void()>> updates;
  updates.reserve(branches_.size());
  for (const Branch& branch : branches_) {
    updates.push_back(branch.type == Type::kBool ? add_field<bool>(*model, branch)
                                                 : visit_number(branch.type, [&](auto number) {
                                                     return add_field<decltype(number)>(*model, branch);
                                                   }));
  }
  ROOT::RNTupleWriteOptions options;
  options.SetCompression(output.file().GetCompressionSettings());
  try {
    const auto writer = ROOT::RNTupleWriter::Append(std::move(model), name_, output.file(), options);
    for (std::uint64_t entry = 0; entry < entries; ++entry) {
      generate(entry);
      for (const auto& update : updates) update();
      writer->Fill();
    }
    writer->CommitDataset();
  } catch (const ROOT::RException& error) {
    output.check();
    fail(ErrorCode::kFailed, "cannot write the RNTuple {}: {}", name_, error.GetError().GetReport());
  }
  output.check();
}

}  // namespace skimdex::rootio
