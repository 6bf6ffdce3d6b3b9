// Writes trees of objects, and what ROOT, with their dictionaries, reads back from them. make_files.py compiles this.
#include <TBuffer.h>
#include <TFile.h>
#include <TTree.h>
#include <TVirtualStreamerInfo.h>

#include <fstream>
#include <iomanip>
#include <random>
#include <sstream>

#include "event_classes.hxx"

void HandWritten::Streamer(TBuffer& buffer) {
  double extra = 1;
  if (buffer.IsReading()) {
    buffer.ReadVersion();
    buffer >> extra >> value;
  } else {
    const UInt_t start = buffer.WriteVersion(Class(), true);
    buffer << extra << value;
    buffer.SetByteCount(start, true);
    buffer.TagStreamerInfo(Class()->GetStreamerInfo());
  }
}

namespace {

template <typename T>
concept HasMembers = requires { &T::template members<int>; };

struct Filler {
  std::mt19937_64 random{5};

  int length() { return static_cast<int>(random() % 4); }
  std::string text() {
    return std::string(random() % 16 == 0 ? 300 : length(), static_cast<char>('a' + random() % 26));
  }

  template <typename T>
  void operator()(const char* /*name*/, T& value) {
    if constexpr (std::is_same_v<T, bool>) {
      value = random() % 2;
    } else if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(random());
    } else if constexpr (std::is_floating_point_v<T>) {
      value = std::uniform_real_distribution<T>(-20, 60)(random);
    } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, TString>) {
      value = text();
    } else if constexpr (std::is_same_v<T, char*>) {
      delete[] value;
      value = StrDup(text().c_str());
    } else if constexpr (std::is_same_v<T, TArrayF>) {
      value.Set(length());
      for (int i = 0; i < value.GetSize(); ++i) (*this)("", value[i]);
    } else if constexpr (std::is_same_v<T, TClonesArray>) {
      value.Delete();
      for (int i = 0, end = length(); i < end; ++i) (*this)("", *static_cast<Track*>(value.ConstructedAt(i)));
    } else if constexpr (std::is_same_v<T, std::bitset<12>>) {
      value = random();
    } else if constexpr (std::is_same_v<T, std::vector<Point*>>) {
      for (const Point* point : value) delete point;
      value.resize(length());
      for (Point*& point : value) point = new Point(made<Point>());
    } else if constexpr (std::is_pointer_v<T>) {
      (*this)("", *value);
    } else if constexpr (HasMembers<T>) {
      value.members(*this);
    } else if constexpr (requires { typename T::mapped_type; }) {
      value.clear();
      for (int i = length(); i > 0; --i) (*this)("", value[made<typename T::key_type>()]);
    } else if constexpr (requires { value.clear(); }) {
      std::vector<typename T::value_type> items;
      for (int i = length(); i > 0; --i) items.push_back(made<typename T::value_type>());
      value = T(items.begin(), items.end());
    } else {
      for (auto& item : value) (*this)("", item);
    }
  }
  template <typename T>
  void operator()(const char* /*name*/, T*& values, int& count) {
    delete[] values;
    count = length();
    values = new T[count];
    for (int i = 0; i < count; ++i) (*this)("", values[i]);
  }
  void nullable(const char* /*name*/, Point*& point) {
    delete point;
    point = length() == 0 ? nullptr : new Point(made<Point>());
  }
  void reference(TRef& reference, TObject& target) { reference = length() == 0 ? &target : nullptr; }

  template <typename T>
  T made() {
    T value{};
    (*this)("", value);
    return value;
  }
};

/// Gathers the values of one entry under their dotted paths, each as the items of a JSON list.
struct Reporter {
  std::map<std::string, std::string>& row;
  std::string path;

  void add(const auto& value) {
    std::ostringstream text;
    text << std::setprecision(17) << std::boolalpha << (row[path].empty() ? "" : ",") << value;
    row[path] += text.str();
  }

  template <typename T>
  void report(T&& value) {
    using Plain = std::remove_cvref_t<T>;
    if constexpr (std::is_same_v<Plain, bool> || std::is_same_v<Plain, std::vector<bool>::reference>) {
      add(static_cast<bool>(value));
    } else if constexpr (std::is_arithmetic_v<Plain>) {
      add(+value);
    } else if constexpr (std::is_same_v<Plain, std::string> || std::is_same_v<Plain, TString>) {
      add(std::quoted(std::string(value)));
    } else if constexpr (std::is_same_v<Plain, char*>) {
      add(std::quoted(value == nullptr ? "" : value));
    } else if constexpr (std::is_same_v<Plain, TArrayF>) {
      for (int i = 0; i < value.GetSize(); ++i) add(value[i]);
    } else if constexpr (std::is_same_v<Plain, TClonesArray>) {
      for (TObject* track : value) report(*static_cast<Track*>(track));
    } else if constexpr (std::is_same_v<Plain, std::bitset<12>>) {
      for (std::size_t i = 0; i < value.size(); ++i) add(value.test(i));
    } else if constexpr (std::is_pointer_v<Plain>) {
      if (value != nullptr) report(*value);
    } else if constexpr (HasMembers<Plain>) {
      value.members(*this);
    } else if constexpr (requires { value.first; }) {
      (*this)("first", value.first), (*this)("second", value.second);
    } else {
      for (auto&& item : value) report(item);
    }
  }
  void operator()(const char* name, auto& value) { Reporter{row, path + "." + name}.report(value); }
  void operator()(const char* name, auto* values, int count) {
    for (int i = 0; i < count; ++i) (*this)(name, values[i]);
  }
  void nullable(const char* name, Point* point) { (*this)(name, point); }
  void reference(TRef& reference, TObject&) { Reporter{row, path + ".partner"}.add(reference.GetUniqueID()); }
};

/// What a tree holds, each as a top branch.
struct Branches {
  int row = 0;
  Event* event = new Event;
  std::vector<Hit>* hits = new std::vector<Hit>;
  TClonesArray* tracks = new TClonesArray("Track");
  std::map<std::string, int>* by_name = new std::map<std::string, int>;
  std::vector<float>* floats = new std::vector<float>;
  std::string* text = new std::string;
  TString* root_text = new TString;

  template <typename Visitor>
  void members(Visitor&& visit) {
    MEMBER(event), MEMBER(hits), MEMBER(tracks), MEMBER(by_name), MEMBER(floats), MEMBER(text), MEMBER(root_text);
  }
};

}  // namespace

/// Writes STEM.root, and STEM.jsonl with a line for each entry.
void write_objects(const std::string& stem, int entries, int split_level, bool by_member) {
  TVirtualStreamerInfo::SetStreamMemberWise(by_member);
  {
    TFile file((stem + ".root").c_str(), "RECREATE");
    auto* tree = new TTree("Events", "");
    Branches written;
    tree->Branch("row", &written.row);
    written.members([&](const char* name, auto& object) { tree->Branch(name, &object, 1000, split_level); });
    Filler filler;
    for (; written.row < entries; ++written.row) {
      written.members(filler);
      tree->Fill();
    }
    file.Write();
  }
  TFile file((stem + ".root").c_str());
  auto* tree = file.Get<TTree>("Events");
  Branches read;
  read.members([&](const char* name, auto& object) { tree->SetBranchAddress(name, &object); });
  std::ofstream lines(stem + ".jsonl");
  for (int entry = 0; entry < entries; ++entry) {
    tree->GetEntry(entry);
    std::map<std::string, std::string> row;
    read.members(Reporter{row, ""});
    lines << "{\"row\":[" << entry << "]";
    for (const auto& [path, items] : row) lines << ",\"" << path.substr(1) << "\":[" << items << "]";
    lines << "}\n";
  }
}
