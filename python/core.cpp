// skimdex._core: takes and returns plain values. The package around it gives the calls their Python form.
#include "base/option_lists.h"
#include "bindings.h"
#include "dataset/access.h"
#include "dataset/file_headers.h"
#include "expr/parser.h"
#include "skimdex/trust.h"
#include "tasks/serialized_job.h"

namespace skimdex::python {
namespace {

nb::list skipped_of(const std::vector<SkippedFile>& files) {
  return list_of(files, [](const SkippedFile& file) { return nb::make_tuple(text(file.address), text(file.cause)); });
}

/// Returns a digest that stays the same when the dataset is opened again, if it has the same events.
std::string fingerprint_of(const Dataset& dataset) {
  const tag_index::Snapshot& snapshot = *dataset::opened(dataset).snapshot;
  // Tables are read from their files again, too.
  const std::string tables = encode(snapshot.added_language().tables);
  if (dataset.version() > 0) return digest(tables + encode(snapshot.manifest_checksum()));
  std::string files = tables + encode(snapshot.manifest().settings);
  snapshot.for_each_file([&](std::uint64_t, const tag_index::FileRecord& file, EntryRange) {
    files += encode(file.source.address) + encode(file.source.stamp) + file.source.identity;
  });
  return digest(files);
}

void add_descriptions(nb::class_<Dataset>& type) {
  type.def("version", &Dataset::version);
  type.def("skipped", [](const Dataset& dataset) { return skipped_of(dataset.skipped()); });
  type.def("tree", [](const Dataset& dataset) {
    const tag_index::Snapshot& snapshot = *dataset::opened(dataset).snapshot;
    return nb::make_tuple(text(snapshot.manifest().settings.tree), snapshot.events());
  });
  type.def("name", [](const Dataset& dataset) { return text(dataset::opened(dataset).name); });
  type.def("fingerprint", &fingerprint_of);
  type.def("headers", [](const Dataset& dataset, const Names& addresses, nb::handle settings) {
    return list_of(
        run_in_thread(settings, [&](const RunOptions& run) { return dataset::headers_of(dataset, addresses, run); }),
        [](const dataset::FileHeader& header) { return nb::make_tuple(header.entries, header.uuid); });
  });
  type.def("require_unchanged", [](const Dataset& dataset, const Names& addresses, nb::handle settings) {
    return run_in_thread(
        settings, [&](const RunOptions& run) { return dataset::require_unchanged(dataset, addresses, run).size(); });
  });
  type.def("columns", [](const Dataset& dataset, nb::handle settings) {
    return list_of(run_in_thread(settings, [&](const RunOptions&) { return dataset.info(); }).tree.columns,
                   [](const ColumnDescription& column) { return nb::make_tuple(text(column.name), column.type); });
  });
  type.def("files", [](const Dataset& dataset, nb::handle settings) {
    return list_of(run_in_thread(settings, [&](const RunOptions&) { return dataset.files(); }),
                   [](const FileDescription& file) { return nb::make_tuple(text(file.address), file.events); });
  });
}

void add_functions(nb::module_& core) {
  core.def("open", [](const std::string& address, const std::string& tree, const std::string& profile,
                      const Names& definitions, const std::string& dialect, const std::string& yaml,
                      const std::string& yaml_path, bool recover, nb::handle settings) {
    return run_in_thread(settings, [&](const RunOptions& run) {
      OpenOptions options{tree, profile, definitions, dialect};
      options.recover = recover;
      if (!yaml.empty()) options.analysis = parse_analysis(yaml, yaml_path);
      read_tables(options.analysis, std::filesystem::path(yaml_path).parent_path(), run);
      return Dataset::open(address, options, run);
    });
  });
  core.def("split_axes", [](const std::string& expression) { return expr::split_axes(expression); });
  core.def("index", [](const std::string& dataset, const Names& inputs, const std::string& tree, const Names& tags,
                       const Names& definitions, const Names& ids, const std::string& profile, const Labels& labels,
                       const Names& friends, const Names& joins, bool recover, nb::handle settings) {
    const IndexOptions options{tree, tags, definitions, ids, profile, labels, friends, joins, recover};
    const IndexReport report =
        run_in_thread(settings, [&](const RunOptions& run) { return index(dataset, inputs, options, run); });
    return nb::make_tuple(report.version, report.files_read, report.bytes_read, skipped_of(report.skipped));
  });
  core.def("read_mask", [](const std::string& path) {
    return list_of(read_mask(path),
                   [](const LumiRange& range) { return nb::make_tuple(range.run, range.first, range.last); });
  });
  core.def("trust", [](const std::string& path) { return trust_library(path).sha256; });
  core.def("read_id_list", &read_id_list);
  core.def("split_lists", &split_lists);
  core.def("run_jobs", [](const nb::bytes& jobs, const nb::list& given, nb::handle settings) {
    const std::string_view bytes(jobs.c_str(), jobs.size());
    std::vector<std::string> inputs;
    for (const nb::handle input : given) {
      const auto held = nb::cast<nb::bytes>(input);
      inputs.emplace_back(held.c_str(), held.size());
    }
    const tasks::WorkerResult result = run_in_thread(settings, [&](const RunOptions& run) {
      return tasks::run_serialized_jobs(bytes, std::move(inputs), *run.cancel);
    });
    const auto as_bytes = [](const std::string& content) { return nb::bytes(content.data(), content.size()); };
    return nb::make_tuple(as_bytes(result.outcomes), list_of(result.outputs, as_bytes));
  });
}

void fill(nb::module_& core) {
  // Datasets in globals outlive the module, which is no leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(raise_in_python);
  core.attr("version") = SKIMDEX_VERSION;
  nb::class_<Dataset> type(core, "Dataset");
  add_descriptions(type);
  add_verbs(type);
  add_batches(core, type);
  add_functions(core);
  add_packs(core);
}

}  // namespace
}  // namespace skimdex::python

NB_MODULE(_core, core) { skimdex::python::fill(core); }
