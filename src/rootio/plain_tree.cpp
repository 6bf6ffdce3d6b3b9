#include "rootio/plain_tree.h"

#include <TFile.h>
#include <TTree.h>

#include <cmath>
#include <deque>

#include "base/scratch_file.h"
#include "rootio/source_file.h"

namespace skimdex::rootio {
namespace {

/// In a text column, a real number is a NaN or an infinity that JSON spelled as text.
std::string text_of(const tasks::TableCell& cell) {
  if (const auto* real = std::get_if<double>(&cell)) return fmt::format("{}", *real);
  const auto* text = std::get_if<std::string>(&cell);
  return text != nullptr ? *text : "";
}

/// Holds the values from which one field's branches are filled. A missing value becomes NaN, 0 or empty.
class FieldSlot {
 public:
  FieldSlot(const tasks::TableBranch& form, TTree& tree) : form_(form) {
    if (form.name.empty()) return;
    const char* name = form.name.c_str();
    if (!form.presence.empty()) tree.Branch(form.presence.c_str(), &is_present_, (form.presence + "/O").c_str());
    if (form.type == Type::kText) {
      form.is_array ? tree.Branch(name, &texts_) : tree.Branch(name, &text_);
      return;
    }
    if (form.is_array) tree.Branch(form.counter.c_str(), &count_, (form.counter + "/I").c_str());
    const char code = form.type == Type::kBool     ? 'O'
                      : form.type == Type::kDouble ? 'D'
                      : form.type == Type::kInt64  ? 'L'
                                                   : 'l';
    const std::string leaf = fmt::format("{}{}/{}", form.name, form.is_array ? "[" + form.counter + "]" : "", code);
    branch_ = tree.Branch(name, numbers_.data(), leaf.c_str());
  }

  void clear() {
    form_.is_array ? set({}) : set({tasks::MissingCell()});
    is_present_ = false;
  }

  void set(const std::vector<tasks::TableCell>& cells) {
    // In a scalar field, an empty list counts as missing.
    if (cells.empty() && !form_.is_array) return;
    is_present_ = true;
    if (branch_ == nullptr) {
      texts_.clear();
      for (const tasks::TableCell& cell : cells) texts_.push_back(text_of(cell));
      text_ = texts_.empty() ? "" : texts_[0];
      return;
    }
    count_ = static_cast<Int_t>(cells.size());
    if (cells.size() > numbers_.size()) {
      numbers_.resize(cells.size());
      branch_->SetAddress(numbers_.data());
    }
    visit_number(form_.type, [&]<typename Number>(Number) {
      std::ranges::transform(cells, reinterpret_cast<Number*>(numbers_.data()), [](const tasks::TableCell& cell) {
        return std::visit(
            []<typename Held>(const Held& held) {
              if constexpr (std::is_arithmetic_v<Held>) return static_cast<Number>(held);
              return std::numeric_limits<Number>::quiet_NaN();
            },
            cell);
      });
    });
  }

 private:
  const tasks::TableBranch& form_;
  TBranch* branch_ = nullptr;
  bool is_present_ = false;
  Int_t count_ = 0;
  /// The buffer has room for numbers of any type.
  Buffer<std::uint64_t> numbers_{1};
  std::string text_;
  std::vector<std::string> texts_;
};

}  // namespace

void write_plain_tree(const tasks::TableContents& table, OutputFile& output, const Heartbeat& heartbeat) {
  std::deque<FieldSlot> slots;
  TTree tree(table.tree.c_str(), table.tree.c_str(), 99, &output.file());
  tree.SetAutoSave(0);
  take_root_error();
  for (const tasks::TableBranch& branch : table.branches) slots.emplace_back(branch, tree);
  for (RecordReader rows(table.rows, table.records); const std::optional<std::string> record = rows.next();) {
    for (const tasks::TableRow& row : decode<std::vector<tasks::TableRow>>(*record)) {
      heartbeat();
      for (FieldSlot& slot : slots) slot.clear();
      for (const tasks::TableValue& value : row) {
        slots.at(value.column).set(value.cells);
        for (const std::uint32_t member : table.branches[value.column].members) slots.at(member).set({});
      }
      tree.Fill();
    }
    output.check();
  }
  tree.FlushBaskets();
  output.file().WriteTObject(&tree);
  output.check();
  if (const std::string error = take_root_error(); !error.empty())
    fail(ErrorCode::kFailed, "cannot write the tree {}: {}", table.tree, error);
}

}  // namespace skimdex::rootio
