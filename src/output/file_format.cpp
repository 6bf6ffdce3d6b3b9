#include "output/file_format.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/fail.h"
#include "base/text.h"

namespace skimdex {
namespace {

struct OwnEnding {
  std::string_view ending;
  FileFormat format;
};

constexpr auto kOwnEndings = std::to_array<OwnEnding>({
    {".txt", FileFormat::kText},
    {".csv", FileFormat::kCsv},
    {".jsonl", FileFormat::kJsonLines},
    {".ndjson", FileFormat::kJsonLines},
    {".json", FileFormat::kJson},
    {".root", FileFormat::kRoot},
    {".svg", FileFormat::kSvg},
    {".skxs", FileFormat::kStream},
});

constexpr auto kForeignEndings = std::to_array<std::string_view>(
    {// Tables, arrays and databases.
     ".parquet", ".parq", ".pq", ".arrow", ".arrows", ".feather", ".ipc", ".orc", ".avro", ".h5", ".hdf", ".hdf5",
     ".hd5", ".nc", ".zarr", ".npy", ".npz", ".pkl", ".pickle", ".coffea", ".mat", ".rds", ".rdata", ".fits", ".tsv",
     ".xls", ".xlsx", ".ods", ".db", ".sqlite", ".sqlite3", ".duckdb", ".sql", ".tfrecord", ".msgpack", ".cbor",
     ".bson",
     // Events, histograms and waveforms.
     ".lhe", ".hepmc", ".hepmc2", ".hepmc3", ".yoda", ".slcio", ".hipo", ".mseed", ".sac",
     // Documents and pictures.
     ".xml", ".yaml", ".yml", ".toml", ".html", ".htm", ".md", ".tex", ".doc", ".docx", ".pdf", ".ps", ".eps", ".png",
     ".jpg", ".jpeg", ".gif", ".tif", ".tiff", ".webp",
     // Archives, and compressed files.
     ".gz", ".bz2", ".xz", ".zst", ".zstd", ".lz4", ".zip", ".tar", ".tgz", ".7z"});

/// In the order of FileFormat.
constexpr std::array kFormatNames{"plain text",  "CSV",
                                  "JSON Lines",  "one JSON value",
                                  "a ROOT file", "an SVG picture",
                                  "a stream",    "a folder of ROOT files"};

std::string ending_of(std::string_view path) {
  while (path.ends_with('/')) path.remove_suffix(1);
  return lower_case(std::filesystem::path(path).extension().native());
}

const char* name_of(FileFormat format) { return kFormatNames.at(static_cast<std::size_t>(format)); }

}  // namespace

std::optional<FileFormat> format_by_ending(const std::string& path) {
  const auto* own = std::ranges::find(kOwnEndings, ending_of(path), &OwnEnding::ending);
  return own == kOwnEndings.end() ? std::nullopt : std::optional(own->format);
}

void require_fitting_ending(const std::string& path, FileFormat format) {
  const std::string ending = ending_of(path);
  const std::optional<FileFormat> named = format_by_ending(path);
  const bool is_foreign = std::ranges::count(kForeignEndings, ending) > 0;
  const bool is_text = format == FileFormat::kCsv || format == FileFormat::kJsonLines || format == FileFormat::kJson;
  if (!is_foreign && (!named || named == format || (named == FileFormat::kText && is_text))) return;
  const auto* fitting = std::ranges::find(kOwnEndings, format, &OwnEnding::format);
  fail(ErrorCode::kBadRequest, "{} would be {}, {}; {}", path, name_of(format),
       is_foreign ? fmt::format("since skimdex writes no {} files", ending)
                  : fmt::format("though {} means {}", ending, name_of(*named)),
       fitting == kOwnEndings.end()  ? "leave the ending out"
       : format == FileFormat::kText ? "end it in .txt, or for other formats in .csv or .jsonl"
                                     : fmt::format("end it in {}", fitting->ending));
}

}  // namespace skimdex
