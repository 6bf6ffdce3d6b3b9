#include "output/file_format.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/fail.h"
#include "base/text.h"

namespace skimdex::output {
namespace {

struct KnownExtension {
  std::string_view extension;
  FileFormat format;
};

constexpr auto kKnownExtensions = std::to_array<KnownExtension>({
    {".txt", FileFormat::kText},
    {".csv", FileFormat::kCsv},
    {".jsonl", FileFormat::kJsonLines},
    {".ndjson", FileFormat::kJsonLines},
    {".json", FileFormat::kJson},
    {".root", FileFormat::kRoot},
    {".svg", FileFormat::kSvg},
    {".skxs", FileFormat::kStream},
    {".parquet", FileFormat::kParquet},
    {".parq", FileFormat::kParquet},
    {".pq", FileFormat::kParquet},
    {".arrow", FileFormat::kArrow},
    {".feather", FileFormat::kArrow},
});

constexpr auto kUnsupportedExtensions = std::to_array<std::string_view>(
    {// Tables, arrays and databases.
     ".arrows", ".ipc", ".orc", ".avro", ".h5", ".hdf", ".hdf5", ".hd5", ".nc", ".zarr", ".npy", ".npz", ".pkl",
     ".pickle", ".coffea", ".mat", ".rds", ".rdata", ".fits", ".tsv", ".xls", ".xlsx", ".ods", ".db", ".sqlite",
     ".sqlite3", ".duckdb", ".sql", ".tfrecord", ".msgpack", ".cbor", ".bson",
     // Events, histograms and waveforms.
     ".lhe", ".hepmc", ".hepmc2", ".hepmc3", ".yoda", ".slcio", ".hipo", ".mseed", ".sac",
     // Documents and pictures.
     ".xml", ".yaml", ".yml", ".toml", ".html", ".htm", ".md", ".tex", ".doc", ".docx", ".pdf", ".ps", ".eps", ".png",
     ".jpg", ".jpeg", ".gif", ".tif", ".tiff", ".webp",
     // Archives, and compressed files.
     ".gz", ".bz2", ".xz", ".zst", ".zstd", ".lz4", ".zip", ".tar", ".tgz", ".7z"});

/// The names are in the order of FileFormat's enumerators.
constexpr std::array kFormatNames{"plain text",     "CSV",
                                  "JSON Lines",     "one JSON value",
                                  "a ROOT file",    "an SVG picture",
                                  "a stream",       "a folder of ROOT files",
                                  "a Parquet file", "an Arrow file"};

std::string extension_of(std::string_view path) {
  while (path.ends_with('/')) path.remove_suffix(1);
  return lower_case(std::filesystem::path(path).extension().native());
}

const char* name_of(FileFormat format) { return kFormatNames.at(static_cast<std::size_t>(format)); }

}  // namespace

std::optional<FileFormat> format_by_extension(const std::string& path) {
  const auto* known = std::ranges::find(kKnownExtensions, extension_of(path), &KnownExtension::extension);
  return known == kKnownExtensions.end() ? std::nullopt : std::optional(known->format);
}

void require_matching_extension(const std::string& path, FileFormat format) {
  const std::string extension = extension_of(path);
  const std::optional<FileFormat> named = format_by_extension(path);
  const bool is_unsupported = std::ranges::count(kUnsupportedExtensions, extension) > 0;
  const bool is_text = format == FileFormat::kCsv || format == FileFormat::kJsonLines || format == FileFormat::kJson;
  if (!is_unsupported && (!named || named == format || (named == FileFormat::kText && is_text))) return;
  const auto* fitting = std::ranges::find(kKnownExtensions, format, &KnownExtension::format);
  fail(ErrorCode::kBadRequest, "{} would be {}, {}; {}", path, name_of(format),
       is_unsupported ? fmt::format("since skimdex writes no {} files", extension)
                      : fmt::format("though {} means {}", extension, name_of(*named)),
       named == FileFormat::kParquet || named == FileFormat::kArrow ? "`skimdex select --columns … -o` writes those"
       : fitting == kKnownExtensions.end()                          ? "leave the ending out"
       : format == FileFormat::kText ? "end it in .txt, or for other formats in .csv or .jsonl"
                                     : fmt::format("end it in {}", fitting->extension));
}

}  // namespace skimdex::output
