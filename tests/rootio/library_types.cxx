// Writes a tree of the types that come with ROOT, whose values test_reading.py works out from the row number.
#include <Math/Vector4D.h>
#include <TClonesArray.h>
#include <TFile.h>
#include <TLorentzVector.h>
#include <TTree.h>

#include <ROOT/RVec.hxx>
#include <array>
#include <cmath>
#include <map>

void write_library_types(const char* path, int entries) {
  TFile file(path, "RECREATE");
  TTree tree("Events", "");
  struct {
    int row;
    char word[8];
  } leaves{};
  std::array<short, 2> array{};
  std::array<Float16_t, 2> not_finite{NAN, -INFINITY};
  std::vector<char> chars;
  std::vector<bool> flags;
  std::vector<ULong64_t> wide;
  std::vector<TString> words;
  std::vector<std::pair<int, int>> pairs;
  std::map<int, int> map;
  ROOT::RVec<float> rvec;
  ROOT::Math::XYZTVector modern;
  TLorentzVector classic;
  TLorentzVector* address = &classic;
  TClonesArray clones("TVector3");

  tree.Branch("leaves", &leaves, "row/I:word/C");
  tree.Branch("odd name/s", &leaves.row, "other/I");
  tree.Branch("array", &array);
  tree.Branch("not_finite", not_finite.data(), "not_finite[2]/f");
  tree.Branch("chars", &chars);
  tree.Branch("flags", &flags);
  tree.Branch("wide", &wide);
  tree.Branch("words", &words);
  tree.Branch("pairs", &pairs, 32000, 0);
  tree.Branch("map", &map);
  tree.Branch("rvec", &rvec);
  tree.Branch("modern.", &modern);
  tree.Branch("classic", &classic, 32000, 0);
  tree.BranchOld("old", "TLorentzVector", &address, 32000, 0);
  tree.Branch("clones", &clones, 32000, 0);
  for (int row = 0; row < entries; ++row) {
    leaves.row = row;
    std::strcpy(leaves.word, row % 2 == 0 ? "even" : "");
    array = {7, static_cast<short>(row)};
    chars.assign(row, -3);
    flags.assign(row, row % 2 == 0);
    wide.assign(row, ~ULong64_t{0});
    words.assign(row, "word");
    pairs.assign(row, {row, 8});
    map[row] = -row;
    rvec = ROOT::RVec<float>(row, 1.5F);
    modern.SetXYZT(row, 2, 3, 4);
    classic.SetXYZT(row, 5, 6, 7);
    new (clones[row]) TVector3(row, 0, 0);
    tree.Fill();
  }
  tree.Write();
}
