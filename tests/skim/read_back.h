// Reads trees with ROOT alone, for compare_in_root.py. Each function gives lines of a name, a tab, and what was read.
#include <TBasket.h>
#include <TBranchElement.h>
#include <TBranchRef.h>
#include <TBufferJSON.h>
#include <TFile.h>
#include <TKey.h>
#include <TLeafC.h>
#include <TLeafObject.h>
#include <TProcessID.h>
#include <TRef.h>
#include <TRefTable.h>
#include <TTree.h>

#include <ROOT/RFieldVisitor.hxx>
#include <ROOT/RNTupleReader.hxx>
#include <map>
#include <sstream>

namespace read_back {

using Entries = std::vector<long>;

inline void collect(TObjArray& list, std::vector<TBranch*>& all) {
  for (TObject* branch : list) {
    all.push_back(static_cast<TBranch*>(branch));
    collect(*all.back()->GetListOfBranches(), all);
  }
}

/// Lives until the process ends.
struct Opened {
  Opened(const std::string& path, const std::string& name) {
    file = TFile::Open(path.c_str());
    tree = file->Get<TTree>(name.c_str());
    if (tree != nullptr) {
      collect(*tree->GetListOfBranches(), branches);
      return;
    }
    // The cache has a thread, which would make forking unsafe.
    ROOT::RNTupleReadOptions options;
    options.SetClusterCache(ROOT::RNTupleReadOptions::EClusterCache::kOff);
    ntuple = ROOT::RNTupleReader::Open(*file->Get<ROOT::RNTuple>(name.c_str()), options).release();
  }

  void load(long entry) const {
    if (tree == nullptr) throw std::runtime_error("not a TTree");
    // ROOT misplaces the cells of a basket that stores no offsets, unless it enters the basket at its first entry.
    const auto* last = static_cast<TBranch*>(tree->GetListOfBranches()->Last());
    if (last->GetIOFeatures().Test(ROOT::Experimental::EIOFeatures::kGenerateOffsetMap)) {
      while (tree->GetReadEntry() + 1 < entry) tree->GetEntry(tree->GetReadEntry() + 1);
    }
    if (tree->GetEntry(entry) < 0) throw std::runtime_error("unreadable");
  }

  TFile* file = nullptr;
  TTree* tree = nullptr;
  std::vector<TBranch*> branches;
  ROOT::RNTupleReader* ntuple = nullptr;
};

inline std::size_t hash(const std::string& text) { return std::hash<std::string>()(text); }

inline void describe(const ROOT::RNTupleDescriptor& ntuple, const ROOT::RFieldDescriptor& parent, std::ostream& out) {
  for (const ROOT::RFieldDescriptor& field : ntuple.GetFieldIterable(parent)) {
    out << ntuple.GetQualifiedFieldName(field.GetId()) << '\t' << field.GetTypeName() << ' ' << field.GetTypeAlias()
        << ' ' << field.GetTypeVersion() << ' ' << field.GetTypeChecksum().value_or(0) << ' '
        << field.GetFieldDescription() << ' '
        << (field.IsProjectedField() ? ntuple.GetQualifiedFieldName(field.GetProjectionSourceId()) : "") << '\n';
    describe(ntuple, field, out);
  }
}

inline std::string layout(const std::string& path, const std::string& name, const Entries&) {
  const Opened opened(path, name);
  std::ostringstream out;
  if (opened.tree != nullptr) out << opened.tree->ClassName() << '\t' << opened.tree->GetTitle() << '\n';
  const bool has_objects = std::any_of(opened.branches.begin(), opened.branches.end(),
                                       [](TBranch* branch) { return branch->IsA() != TBranch::Class(); });
  const std::unique_ptr<TList> classes(has_objects ? opened.file->GetStreamerInfoList() : new TList);
  for (TObject* object : *classes) {
    if (const auto* info = dynamic_cast<TVirtualStreamerInfo*>(object)) {
      out << "(class)\t" << info->GetName() << ' ' << info->GetClassVersion() << ' ' << info->GetCheckSum() << '\n';
    }
  }
  for (TBranch* branch : opened.branches) {
    out << branch->GetName() << '\t' << branch->GetTitle() << ' ' << branch->GetClassName() << ' '
        << branch->GetCompressionSettings();
    for (TObject* leaf : *branch->GetListOfLeaves()) out << ' ' << leaf->ClassName() << ' ' << leaf->GetTitle();
    out << '\n';
  }
  if (opened.ntuple != nullptr)
    describe(opened.ntuple->GetDescriptor(), opened.ntuple->GetDescriptor().GetFieldZero(), out);
  return out.str();
}

/// Makes references to classes count from the start of the cell, and drops the padding that may follow it.
inline std::string without_position(std::string cell, unsigned position) {
  if (cell.find("\xff\xff\xff\xff") != std::string::npos) {
    for (std::size_t at = 0; at + 4 <= cell.size(); ++at) {
      unsigned word = 0;
      for (int byte = 0; byte < 4; ++byte) word = word << 8 | static_cast<unsigned char>(cell[at + byte]);
      const unsigned target = word - 0x80000002 - position;
      if (target < at && cell.compare(target, 4, "\xff\xff\xff\xff") == 0) std::memcpy(&cell[at], &target, 4);
    }
  }
  return cell.substr(0, cell.find_last_not_of('\0') + 1);
}

/// The stored bytes of objects, which ROOT gives even where it crashes on the objects themselves.
inline std::string cells(const std::string& path, const std::string& name, const Entries& entries) {
  const Opened opened(path, name);
  std::ostringstream out;
  for (const long entry : entries) {
    for (TBranch* branch : opened.branches) {
      if (branch->IsA() == TBranch::Class() || entry >= branch->GetEntryNumber()) continue;
      const Long64_t* firsts = branch->GetBasketEntry();
      const int number = std::upper_bound(firsts, firsts + branch->GetWriteBasket() + 1, entry) - firsts - 1;
      TBasket* basket = branch->GetBasket(number);
      const int index = entry - firsts[number];
      const int* offsets = basket->GetEntryOffset();
      const int begin = offsets != nullptr ? offsets[index] : basket->GetKeylen() + index * basket->GetNevBufSize();
      int end = begin + basket->GetNevBufSize();
      if (offsets != nullptr) end = index + 1 < basket->GetNevBuf() ? offsets[index + 1] : basket->GetLast();
      const char* bytes = basket->GetBufferRef()->Buffer();
      out << branch->GetName() << '\t' << hash(without_position({bytes + begin, bytes + end}, begin)) << '\n';
    }
  }
  return out.str();
}

inline std::string value_of(TBranch& branch) {
  if (auto* element = dynamic_cast<TBranchElement*>(&branch)) {
    return TBufferJSON::ConvertToJSON(element->GetObject(), element->GetClass(), 3).Data();
  }
  std::string bytes;
  for (TObject* object : *branch.GetListOfLeaves()) {
    if (auto* holder = dynamic_cast<TLeafObject*>(object))
      return TBufferJSON::ConvertToJSON(holder->GetObject(), 3).Data();
    auto& leaf = static_cast<TLeaf&>(*object);
    const char* values = static_cast<const char*>(leaf.GetValuePointer());
    bytes += leaf.IsA() == TLeafC::Class() ? values : std::string(values, leaf.GetLen() * leaf.GetLenType());
  }
  return bytes;
}

/// Goes down to the members of classes, which ROOT can read without their dictionaries.
class FieldPrinter {
 public:
  explicit FieldPrinter(ROOT::RNTupleReader* ntuple) : ntuple_(ntuple) {}

  template <typename Index>
  void print(const ROOT::RFieldDescriptor& field, Index index, std::ostream& out) {
    const ROOT::DescriptorId_t id = field.GetId();
    auto members = ntuple_->GetDescriptor().GetFieldIterable(id);
    if (field.GetStructure() == ROOT::ENTupleStructure::kCollection) {
      if (!collections_.contains(id)) collections_.emplace(id, ntuple_->GetCollectionView(id));
      for (const auto item : collections_.at(id).GetCollectionRange(index)) print(*members.begin(), item, out);
    } else if (field.GetStructure() == ROOT::ENTupleStructure::kRecord ||
               (field.GetStructure() == ROOT::ENTupleStructure::kPlain && field.GetNRepetitions() == 0 &&
                !field.GetLinkIds().empty())) {
      for (const auto& member : members) print(member, index, out);
    } else {
      if (!leaves_.contains(id)) {
        // ROOT would look for the alias of a number in a dictionary.
        const bool is_aliased = !field.GetTypeAlias().empty() && field.GetTypeName() == "std::uint32_t";
        leaves_.emplace(id,
                        is_aliased ? ntuple_->GetView(id, &number_, field.GetTypeName()) : ntuple_->GetView<void>(id));
      }
      auto& view = leaves_.at(id);
      view(index);
      if (field.GetTypeName() == "ROOT::RNTupleCardinality<std::uint32_t>") {
        out << *static_cast<const std::uint32_t*>(view.GetValue().template GetPtr<void>().get());
      } else {
        ROOT::Internal::RPrintValueVisitor visitor(view.GetValue(), out);
        view.GetField().AcceptVisitor(visitor);
      }
    }
    out << ';';
  }

 private:
  ROOT::RNTupleReader* ntuple_;
  std::uint32_t number_ = 0;
  std::map<ROOT::DescriptorId_t, ROOT::RNTupleCollectionView> collections_;
  std::map<ROOT::DescriptorId_t, ROOT::RNTupleView<void>> leaves_;
};

inline std::string values(const std::string& path, const std::string& name, const Entries& entries) {
  const Opened opened(path, name);
  FieldPrinter printer(opened.ntuple);
  std::ostringstream out;
  for (const long entry : entries) {
    if (opened.ntuple != nullptr) {
      for (const auto& field : opened.ntuple->GetDescriptor().GetTopLevelFields()) {
        std::ostringstream shown;
        shown.precision(17);
        printer.print(field, static_cast<ROOT::NTupleSize_t>(entry), shown);
        out << field.GetFieldName() << '\t' << hash(shown.str()) << '\n';
      }
      continue;
    }
    opened.load(entry);
    for (TObject* branch : *opened.tree->GetListOfBranches()) {
      out << branch->GetName() << '\t' << hash(value_of(static_cast<TBranch&>(*branch))) << '\n';
    }
  }
  return out.str();
}

/// The numbers in split members, for classes that ROOT can read but not print.
inline std::string numbers(const std::string& path, const std::string& name, const Entries& entries) {
  const Opened opened(path, name);
  std::ostringstream out;
  out.precision(17);
  for (const long entry : entries) {
    opened.load(entry);
    for (TBranch* branch : opened.branches) {
      const auto* member = dynamic_cast<TBranchElement*>(branch);
      const int type = member != nullptr ? member->GetStreamerType() : 0;
      if (type <= 0 || type >= TVirtualStreamerInfo::kOffsetP || type == TVirtualStreamerInfo::kBits) continue;
      const auto& leaf = static_cast<TLeaf&>(*branch->GetListOfLeaves()->At(0));
      out << branch->GetName() << '\t';
      for (int index = 0; index < leaf.GetLen(); ++index) out << leaf.GetValue(index) << ' ';
      out << '\n';
    }
  }
  return out.str();
}

/// The name of the object that each entry's TRef leads to, and the process that made it.
inline std::string references(const std::string& path, const std::string& name, const Entries& entries) {
  const Opened opened(path, name);
  std::ostringstream out;
  TRef* reference = nullptr;
  opened.tree->SetBranchAddress("reference", &reference);
  for (const long entry : entries) {
    if (opened.tree->GetBranchRef() == nullptr) {
      opened.tree->GetEntry(entry);
    } else {
      opened.tree->GetBranch("reference")->GetEntry(opened.tree->LoadTree(entry));
      opened.tree->GetBranchRef()->SetRequestedEntry(entry);
      TRefTable::SetRefTable(opened.tree->GetBranchRef()->GetRefTable());
    }
    const TObject* target = reference->GetObject();
    out << (target != nullptr ? target->GetName() : "nothing") << '\t' << reference->GetPID()->GetTitle() << '\n';
  }
  return out.str();
}

}  // namespace read_back
