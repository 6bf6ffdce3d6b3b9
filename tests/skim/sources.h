// Files that are hard to copy or to join, for make_sources.py. The events are always in `Events`.
#include <TFile.h>
#include <TList.h>
#include <TNamed.h>
#include <TProcessID.h>
#include <TRef.h>
#include <TTree.h>

#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <atomic>
#include <bitset>
#include <map>
#include <optional>
#include <set>
#include <variant>

namespace sources {

/// Written when it goes.
struct TreeFile {
  explicit TreeFile(const std::string& path) : file(path.c_str(), "RECREATE"), tree(new TTree("Events", "")) {}
  ~TreeFile() { file.Write(); }

  TFile file;
  TTree* tree;
};

inline void write_narrow() {
  const TreeFile out("narrow.root");
  unsigned count = 1;
  float array[] = {1.5};
  float real = 0.25;
  short integer = -7;
  char text[] = "ab";
  std::vector<float> vector{0.5, 1};
  out.tree->Branch("n", &count, "n/i");
  out.tree->Branch("array", array, "array[n]/F");
  out.tree->Branch("real", &real, "real/F");
  out.tree->Branch("integer", &integer, "integer/S");
  out.tree->Branch("text", text, "text/C");
  out.tree->Branch("vector", &vector);
  out.tree->Fill();
  count = 0;
  out.tree->Fill();
}

inline void write_broad() {
  const TreeFile out("broad.root");
  int count = 3;
  float array[] = {1, 2, 3};
  int new_array[] = {4, 5, 6};
  double real = 0.1;
  unsigned short integer = 65535;
  char text[] = "a much longer text";
  std::vector<double> vector{0.1};
  std::vector<int> new_vector{8, 9};
  out.tree->Branch("n", &count, "n/I");
  out.tree->Branch("new_array", new_array, "new_array[n]/I");
  out.tree->Branch("array", array, "array[n]/F");
  out.tree->Branch("real", &real, "real/D");
  out.tree->Branch("integer", &integer, "integer/s");
  out.tree->Branch("text", text, "text/C");
  out.tree->Branch("new_text", text, "new_text/C");
  out.tree->Branch("vector", &vector);
  out.tree->Branch("new_vector", &new_vector);
  out.tree->Fill();
}

/// Has `id`, and `x` as the leaf list spells it.
inline void write_leaf(const std::string& path, const char* leaf, bool in_side_tree = false) {
  const TreeFile out(path);
  int id = 1;
  double zero = 0;
  out.tree->Branch("id", &id);
  TTree* holder = in_side_tree ? new TTree("Runs", "") : out.tree;
  holder->Branch("x", &zero, leaf);
  out.tree->Fill();
  if (in_side_tree) holder->Fill();
}

template <typename Class>
void write_class(const std::string& path) {
  const TreeFile out(path);
  Class hit;
  hit.id = 1;
  hit.x = 2;
  TList list;
  list.Add(&hit);
  out.tree->Branch("id", &hit.id);
  out.tree->Branch("hit", &hit, 32000, 0);
  out.tree->Branch("list", "TList", &list, 32000, 0);
  out.tree->Fill();
}

/// Lists that name a class many times, and some of them one object twice; and TRefs, from a process of their own.
inline void write_pointers(const std::string& name, bool with_table = false) {
  const TreeFile out(name + ".root");
  if (with_table) out.tree->BranchRef();
  TProcessID* process = with_table ? TProcessID::GetSessionProcessID() : TProcessID::AddProcessID();
  TList list;
  TNamed target;
  TRef reference;
  out.tree->Branch("list", "TList", &list, 2000, 0);
  out.tree->Branch("target", &target, 2000, 0);
  out.tree->Branch("reference", &reference, 2000, 0);
  for (unsigned entry = 0; entry < 60; ++entry) {
    const std::string label = name + std::to_string(entry);
    std::vector<TNamed> items(entry % 5, TNamed(label.c_str(), ""));
    for (TNamed& item : items) list.Add(&item);
    if (entry % 2 == 1 && !items.empty()) list.Add(&items.back());
    target.SetName(label.c_str());
    target.SetUniqueID(process->GetUniqueID() << 24 | (entry + 1));
    target.SetBit(TObject::kIsReferenced);
    reference = &target;
    out.tree->Fill();
    list.Clear("nodelete");
  }
}

enum class Colour : short { kRed, kBlue };

struct Track {
  Colour colour;
  std::vector<float> hits;
  ClassDefInlineNV(Track, 7)
};

inline void write_containers() {
  auto model = ROOT::RNTupleModel::Create();
  const auto map = model->MakeField<std::map<std::string, int>>("map");
  const auto set = model->MakeField<std::set<int>>("set");
  const auto optional = model->MakeField<std::optional<float>>("optional");
  const auto variant = model->MakeField<std::variant<int, std::string>>("variant");
  const auto array = model->MakeField<std::array<int, 2>>("array");
  const auto tuple = model->MakeField<std::tuple<char, std::string, short>>("tuple");
  const auto bits = model->MakeField<std::bitset<70>>("bits");
  const auto flags = model->MakeField<std::vector<bool>>("flags");
  const auto atomic = model->MakeField<std::atomic<int>>("atomic");
  const auto track = model->MakeField<Track>("track", "a description");
  const auto writer = ROOT::RNTupleWriter::Recreate(std::move(model), "Events", "containers.root");
  for (int entry = 0; entry < 12; ++entry) {
    (*map)[std::to_string(entry)] = entry;
    set->insert(-entry);
    *optional = entry % 2 == 0 ? std::optional<float>(entry) : std::nullopt;
    *variant = entry;
    if (entry % 2 == 0) *variant = std::to_string(entry);
    *array = {entry, -entry};
    *tuple = {'t', std::string(entry, 's'), entry};
    bits->set(6 * entry);
    flags->push_back(entry % 3 == 0);
    *atomic = entry;
    *track = {static_cast<Colour>(entry % 2), std::vector<float>(entry, 1.5)};
    writer->Fill();
  }
}

/// One entry, with a field `x` and another of the given name.
template <typename T>
void write_fields(const std::string& path, T x, const std::string& other) {
  auto model = ROOT::RNTupleModel::Create();
  *model->MakeField<T>("x", "a description") = x;
  *model->MakeField<std::vector<int>>(other) = {1, 2};
  ROOT::RNTupleWriter::Recreate(std::move(model), "Events", path)->Fill();
}

inline void write_all() {
  write_narrow();
  write_broad();
  write_leaf("long.root", "x/L");
  write_leaf("float.root", "x/F");
  write_leaf("runs-long.root", "x/L", true);
  write_leaf("runs-float.root", "x/F", true);
  write_leaf("range-a.root", "x/d[0,1,12]");
  write_leaf("range-b.root", "x/d[0,2,12]");
  write_pointers("pointers-a");
  write_pointers("pointers-b");
  write_pointers("table", true);
  write_containers();
  write_fields("fields-float.root", 0.5F, "early");
  write_fields("fields-double.root", 0.1, "late");
  write_fields("fields-long.root", 1L, "late");
}

}  // namespace sources
