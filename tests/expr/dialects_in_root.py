"""Makes a file, and prints what ROOT makes of expressions on it. Usage: dialects_in_root.py FILE EXPRESSIONS.json"""

import json
import sys
from pathlib import Path

import ROOT

ROOT.gInterpreter.Declare("""
#pragma clang diagnostic ignored "-Weverything"
void make_file(const char* path) {
  TFile file(path, "RECREATE");
  TTree tree("Events", "");
  TRandom3 random(5);
  int n = 0, k = 0, m = 0;
  unsigned u = 0;
  float x = 0, pos[4][3], q[4];
  double y = 0;
  std::vector<float> v, w, pt, eta, phi, mass;
  std::vector<int> at;
  std::vector<std::vector<float>> vv;
  std::string name;
  TLorentzVector p4;
  tree.Branch("n", &n), tree.Branch("k", &k), tree.Branch("m", &m), tree.Branch("u", &u);
  tree.Branch("x", &x), tree.Branch("y", &y), tree.Branch("v", &v), tree.Branch("w", &w), tree.Branch("at", &at);
  tree.Branch("pt", &pt), tree.Branch("eta", &eta), tree.Branch("phi", &phi), tree.Branch("mass", &mass);
  tree.Branch("vv", &vv), tree.Branch("name", &name), tree.Branch("p4", &p4);
  tree.Branch("pos", pos, "pos[m][3]/F"), tree.Branch("q", q, "q[m]/F");
  tree.SetAlias("ratio", "x/n");
  tree.SetAlias("twice", "2*ratio");
  for (int entry = 0; entry < 60; ++entry) {
    n = random.Integer(7) - 2, k = random.Integer(3), u = random.Integer(4), m = random.Integer(4);
    x = random.Uniform(-3, 3), y = random.Uniform(-3, 3);
    name = entry % 3 ? "abc" : "xbz";
    p4.SetPtEtaPhiM(random.Uniform(1, 50), random.Uniform(-2, 2), random.Uniform(-3, 3), random.Uniform(1, 9));
    for (auto* each : {&v, &w, &pt, &eta, &phi, &mass}) each->clear();
    at.clear(), vv.clear();
    for (int i = 3 + random.Integer(3); i > 0; --i) {
      v.push_back(random.Uniform(-9, 9)), at.push_back(random.Integer(3));
      pt.push_back(random.Uniform(5, 50)), eta.push_back(random.Uniform(-2, 2));
      phi.push_back(random.Uniform(-3, 3)), mass.push_back(random.Uniform(1, 9));
      vv.emplace_back(1 + random.Integer(3));
      for (float& each : vv.back()) each = random.Integer(10);
    }
    for (int i = random.Integer(3); i > 0; --i) w.push_back(random.Integer(10));
    for (int i = 0; i < m; ++i) {
      q[i] = random.Integer(2);
      for (float& each : pos[i]) each = random.Integer(10);
    }
    tree.Fill();
  }
  tree.Write();
}
""")


def drawn(tree, text):
    """Returns None if ROOT refuses the text, or takes a part of it for the name of a histogram or a second axis."""
    values = [[] for _ in range(tree.GetEntries())]
    count = tree.Draw(f"{text}:Entry$", "", "goff")
    if count < 0 or tree.GetPlayer().GetDimension() != 2:
        return None
    for i in range(count):
        values[int(tree.GetV2()[i])].append(tree.GetV1()[i])
    return values


def computed(path, texts):
    frame = ROOT.RDataFrame("Events", path)
    ROOT.gInterpreter.Declare("""
    template <typename T> ROOT::RVecD listed(const ROOT::RVec<T>& values) { return {values.begin(), values.end()}; }
    template <typename T> ROOT::RVecD listed(const T& value) { return {double(value)}; }
    """)
    for i, text in enumerate(texts):
        frame = frame.Define(f"own{i}", text).Define(f"c{i}", f"listed(own{i})")
    columns = [frame.Take["ROOT::RVecD"](f"c{i}") for i in range(len(texts))]
    return [[list(row) for row in column.GetValue()] for column in columns]


def main(path, listing):
    texts = json.loads(Path(listing).read_text())
    ROOT.make_file(path)
    with ROOT.TFile.Open(path) as file:
        results = {"draw": [drawn(file["Events"], text) for text in texts["draw"]]}
    print(json.dumps(results | {"rdataframe": computed(path, texts["rdataframe"])}))


main(*sys.argv[1:])
