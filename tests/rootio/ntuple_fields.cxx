// Writes an RNTuple of small pages and clusters, whose values test_reading.py works out from the row number.
#include <ROOT/RNTupleModel.hxx>
#include <ROOT/RNTupleWriter.hxx>
#include <ROOT/RVec.hxx>
#include <array>
#include <atomic>
#include <bitset>
#include <map>
#include <optional>
#include <variant>

void write_fields(const std::string& path, int entries) {
  auto model = ROOT::RNTupleModel::Create();
  auto row = model->MakeField<int>("row");
  auto flag = model->MakeField<bool>("flag");
  auto letter = model->MakeField<char>("letter");
  auto id = model->MakeField<std::uint64_t>("id");
  auto atomic = model->MakeField<std::atomic<short>>("atomic");
  auto text = model->MakeField<std::string>("text");
  auto grid = model->MakeField<std::array<std::array<float, 2>, 2>>("grid");
  auto rvec = model->MakeField<ROOT::RVec<double>>("rvec");
  auto flags = model->MakeField<std::vector<bool>>("flags");
  auto words = model->MakeField<std::vector<std::string>>("words");
  auto corners = model->MakeField<std::vector<std::array<int, 2>>>("corners");
  auto pairs = model->MakeField<std::vector<std::pair<int, float>>>("pairs");
  auto bits = model->MakeField<std::bitset<10>>("bits");
  auto maybe = model->MakeField<std::optional<int>>("maybe");
  auto nested = model->MakeField<std::vector<std::vector<int>>>("nested");
  for (const std::string name : {"half", "truncated", "quantized"}) {
    auto field = std::make_unique<ROOT::RField<float>>(name);
    if (name == "half") field->SetHalfPrecision();
    if (name == "truncated") field->SetTruncated(20);
    if (name == "quantized") field->SetQuantized(10, {0, 1023});
    model->AddField(std::move(field));
  }
  model->AddField(ROOT::RFieldBase::Create("narrow", "Double32_t").Unwrap());
  auto map = model->MakeField<std::map<std::string, int>>("map");
  model->MakeField<std::variant<int, float>>("either");

  ROOT::RNTupleWriteOptions options;
  options.SetInitialUnzippedPageSize(64);
  options.SetMaxUnzippedPageSize(64);
  auto writer = ROOT::RNTupleWriter::Recreate(std::move(model), "Events", path, options);
  auto late = std::make_shared<int>();
  auto late_items = std::make_shared<std::vector<int>>();
  for (int i = 0; i < entries; ++i) {
    if (i == 100) {
      auto updater = writer->CreateModelUpdater();
      updater->BeginUpdate();
      late = updater->MakeField<int>("late");
      late_items = updater->MakeField<std::vector<int>>("late_items");
      updater->CommitUpdate();
    }
    const int size = i % 4;
    *row = *late = i;
    *flag = i % 3 == 0;
    *letter = static_cast<char>(i % 100);
    *id = ~std::uint64_t{0} - i;
    *atomic = static_cast<short>(-i);
    *text = std::string(size, 'x');
    *grid = {{{1, i * 0.5F}, {i * 2.F, 3}}};
    *rvec = ROOT::RVec<double>(size, i * 0.25);
    flags->assign(size, i % 5 == 0);
    words->assign(size, std::to_string(i));
    corners->assign(size, {i, -i});
    pairs->assign(size, {i, i * 0.5F});
    *bits = i;
    *maybe = size == 0 ? std::nullopt : std::optional(i);
    nested->assign(size, {1, 2});
    late_items->assign(size, i);
    *map = {{"a", i}, {"b", size}};
    const ROOT::REntry& entry = writer->GetModel().GetDefaultEntry();
    for (const char* name : {"half", "truncated", "quantized"}) *entry.GetPtr<float>(name) = static_cast<float>(i);
    *static_cast<double*>(entry.GetPtr<void>("narrow").get()) = i * 0.25;
    writer->Fill();
    if (i % 70 == 69) writer->CommitCluster();
  }
  writer->CommitDataset();
}
