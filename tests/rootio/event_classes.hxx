// Classes with every readable kind of member, for object_trees.cxx.
#pragma once

#include <TArrayF.h>
#include <TClonesArray.h>
#include <TDatime.h>
#include <TNamed.h>
#include <TObjArray.h>
#include <TRef.h>

#include <ROOT/RVec.hxx>
#include <array>
#include <bitset>
#include <list>
#include <map>
#include <set>
#include <string>
#include <vector>

// Each class lists its readable members to a visitor, which fills them or reports them.
#define MEMBER(name) visit(#name, name)

struct Point {
  float x = 0;
  double y = 0;

  template <typename Visitor>
  void members(Visitor&& visit) {
    MEMBER(x), MEMBER(y);
  }
};

struct Labelled {
  int size = 0;
  std::string label;
};

struct Hit : Labelled {
  std::vector<short> samples;
  Point where;
  unsigned char cells[2][3] = {};
  Double32_t charge = 0;  //[0,64,10]
  TString note;
  bool good = false;

  template <typename Visitor>
  void members(Visitor&& visit) {
    MEMBER(label), MEMBER(where), MEMBER(cells), MEMBER(charge), MEMBER(note), MEMBER(good);
    MEMBER(samples);
  }
};

struct Track : TObject {
  float pt = 0;
  int count = 0;
  short* clusters = nullptr;  //[count]
  Float16_t covariance[3] = {};
  TRef partner;
  Point ends[2];
  Long64_t id = 0;

  ~Track() override { delete[] clusters; }

  template <typename Visitor>
  void members(Visitor&& visit) {
    MEMBER(pt), MEMBER(covariance), MEMBER(ends), MEMBER(id);
    visit("clusters", clusters, count);
    visit.reference(partner, *this);
  }
  ClassDefOverride(Track, 3)
};

/// Its streamer writes more than its description says.
struct HandWritten : TObject {
  int value = 7;
  ClassDefOverride(HandWritten, 1)
};

struct Event : TNamed {
  bool flag = false;
  char tiny = 0;
  unsigned short small = 0;
  long wide = 0;
  ULong64_t id = 0;
  Double32_t as_float = 0;
  Double32_t ranged = 0;     //[-pi,64,20]
  Double32_t truncated = 0;  //[0,0,8]
  Float16_t half = 0;
  Float16_t half_ranged = 0;  //[-64,64,12]
  int grid[2][3] = {};
  std::array<double, 2> pair_of_reals = {};
  int count = 0;
  float* counted = nullptr;  //[count]
  char* c_string = nullptr;
  std::string text;
  TString root_text;
  TArrayF root_array;
  TDatime when;
  std::vector<unsigned> numbers;
  std::vector<bool> flags;
  std::vector<Double32_t> narrow_doubles;  //[0,64,10]
  std::vector<Float16_t> halves;
  std::vector<std::string> words;
  std::list<int> list;
  std::set<short> set;
  ROOT::RVec<double> rvec;
  std::vector<std::vector<int>> nested;
  std::map<std::string, int> by_name;
  std::map<int, std::vector<int>> by_number;
  std::vector<Hit> hits;
  std::vector<Point*> owned;
  Point point;
  Point corners[2];
  Point* always = new Point;  //->
  Point* sometimes = nullptr;
  Point* again = nullptr;
  HandWritten odd;
  std::bitset<12> bits;
  std::vector<int> vectors[2];
  TObjArray objects;
  TClonesArray* tracks = new TClonesArray("Track");  //->
  int last = 0;

  template <typename Visitor>
  void members(Visitor&& visit) {
    MEMBER(fName), MEMBER(flag), MEMBER(tiny), MEMBER(small), MEMBER(wide), MEMBER(id), MEMBER(as_float);
    MEMBER(ranged), MEMBER(truncated), MEMBER(half), MEMBER(half_ranged), MEMBER(grid), MEMBER(pair_of_reals);
    visit("counted", counted, count);
    MEMBER(c_string), MEMBER(text), MEMBER(root_text), MEMBER(root_array), MEMBER(numbers), MEMBER(flags);
    MEMBER(narrow_doubles), MEMBER(halves), MEMBER(words), MEMBER(list), MEMBER(set), MEMBER(rvec), MEMBER(by_name);
    MEMBER(hits), MEMBER(point), MEMBER(corners), MEMBER(always), MEMBER(tracks), MEMBER(last);
    visit.nullable("sometimes", sometimes);
    visit.nullable("again", again);
    MEMBER(nested), MEMBER(by_number), MEMBER(bits), MEMBER(owned);
  }
  ClassDefOverride(Event, 2)
};
