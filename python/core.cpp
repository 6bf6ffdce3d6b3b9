// skimdex._core: the verbs, with plain values in and out. The package around it gives them their Python form.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "base/option_lists.h"
#include "calling.h"
#include "columns.h"
#include "dataset/file_headers.h"
#include "execute/open_dataset.h"
#include "skimdex/pack.h"
#include "skimdex/trust.h"
#include "tasks/serialized_job.h"

namespace skimdex::python {
namespace {

Cut cut_in(nb::handle record) {
  Cut cut(field<std::string>(record, "text"));
  if (const auto mask = field<std::optional<std::vector<std::array<std::int64_t, 3>>>>(record, "mask")) {
    cut.mask.emplace();
    for (const auto& [run, first, last] : *mask) cut.mask->push_back({run, first, last});
  }
  cut.masks_only_data = field<bool>(record, "masks_only_data");
  std::tie(cut.shard.index, cut.shard.count) = field<std::pair<std::uint64_t, std::uint64_t>>(record, "shard");
  return cut;
}

/// NumPy takes over the memory.
template <typename T>
nb::object array_of(std::vector<T>& values) {
  using Shown = std::conditional_t<std::is_same_v<T, std::uint8_t>, bool, T>;
  auto* owned = new std::vector<T>(std::move(values));
  const nb::capsule owner(owned, [](void* held) noexcept { delete static_cast<std::vector<T>*>(held); });
  return nb::cast(nb::ndarray<nb::numpy, Shown, nb::ndim<1>>(owned->data(), {owned->size()}, owner));
}

nb::list columns_of(Table& table) {
  nb::list all;
  for (Column& column : table.columns) {
    all.append(nb::make_tuple(text(column.name), std::visit([](auto& own) { return array_of(own); }, column.elements),
                              column.missing.empty() ? nb::none() : array_of(column.missing),
                              column.offsets.empty() ? nb::none() : array_of(column.offsets),
                              column.is_text ? nb::object(list_of(column.texts, text)) : nb::none()));
  }
  return all;
}

/// The columns of the rows that `verb(visitor, run)` gives, and what it returns.
template <typename Verb>
nb::tuple gather(const Dataset& dataset, const Names& names, nb::handle settings, const Verb& verb) {
  Table table(row_columns(*Dataset::State::of(dataset).snapshot, names));
  const auto result =
      run_aside(settings, [&](const RunOptions& run) { return verb([&](const Rows& rows) { table.add(rows); }, run); });
  return nb::make_tuple(columns_of(table), result);
}

nb::tuple tuple_of(const Tally& tally) { return nb::make_tuple(tally.entries, tally.weight, tally.squared_weight); }

nb::tuple tuple_of(const SkimReport& report) {
  return nb::make_tuple(report.events, report.events_from_cache, report.bytes_read, report.bytes_written,
                        report.duplicates_dropped);
}

using python::list_of;

nb::list list_of(const std::vector<Tally>& tallies) {
  return list_of(tallies, [](const Tally& tally) { return tuple_of(tally); });
}

nb::list list_of(const std::vector<SkippedFile>& files) {
  return list_of(files, [](const SkippedFile& file) { return nb::make_tuple(text(file.address), text(file.cause)); });
}

/// The same for a dataset that has been opened again, if it has the same events.
std::string fingerprint_of(const Dataset& dataset) {
  const Snapshot& snapshot = *Dataset::State::of(dataset).snapshot;
  if (dataset.version() > 0) return digest(encode(snapshot.manifest()));
  std::string files = encode(snapshot.manifest().settings);
  for (std::uint64_t number = 0; number < snapshot.manifest().file_numbers; ++number) {
    const SourceRef& source = snapshot.file(number).source;
    files += encode(source.address) + encode(source.stamp) + source.identity;
  }
  return digest(files);
}

void add_descriptions(nb::class_<Dataset>& type) {
  type.def("version", &Dataset::version);
  type.def("skipped", [](const Dataset& dataset) { return list_of(dataset.skipped()); });
  type.def("tree", [](const Dataset& dataset) {
    const Manifest& manifest = Dataset::State::of(dataset).snapshot->manifest();
    return nb::make_tuple(text(manifest.settings.tree), manifest.events());
  });
  type.def("name", [](const Dataset& dataset) { return text(Dataset::State::of(dataset).name); });
  type.def("fingerprint", &fingerprint_of);
  type.def("headers", [](const Dataset& dataset, const Names& addresses, nb::handle settings) {
    return list_of(run_aside(settings, [&](const RunOptions& run) { return headers_of(dataset, addresses, run); }),
                   [](const FileHeader& header) { return nb::make_tuple(header.entries, header.uuid); });
  });
  type.def("require_unchanged", [](const Dataset& dataset, const Names& addresses, nb::handle settings) {
    return run_aside(settings,
                     [&](const RunOptions& run) { return require_unchanged(dataset, addresses, run).size(); });
  });
  type.def("columns", [](const Dataset& dataset, nb::handle settings) {
    return list_of(run_aside(settings, [&](const RunOptions&) { return dataset.info(); }).tree.columns,
                   [](const ColumnDescription& column) { return nb::make_tuple(text(column.name), column.type); });
  });
  type.def("files", [](const Dataset& dataset, nb::handle settings) {
    return list_of(run_aside(settings, [&](const RunOptions&) { return dataset.files(); }),
                   [](const FileDescription& file) { return nb::make_tuple(text(file.address), file.events); });
  });
}

void add_row_verbs(nb::class_<Dataset>& type) {
  type.def("select", [](const Dataset& dataset, nb::handle record, const Names& names, nb::handle settings) {
    const Cut cut = cut_in(record);
    return gather(dataset, names, settings, [&](const RowVisitor& visitor, const RunOptions& run) {
      return dataset.select(cut, names, visitor, run);
    });
  });
  type.def("pick", [](const Dataset& dataset, const Names& ids, const Names& names, nb::handle settings) {
    return gather(dataset, names, settings, [&](const RowVisitor& visitor, const RunOptions& run) {
      return dataset.pick(ids, names, visitor, run).not_found;
    });
  });
  type.def("duplicates", [](const Dataset& dataset, nb::handle record, const Names& names, nb::handle settings) {
    const Cut cut = cut_in(record);
    return gather(dataset, names, settings, [&](const RowVisitor& visitor, const RunOptions& run) {
      return dataset.duplicates(cut, names, visitor, run);
    });
  });
}

void add_skims(nb::class_<Dataset>& type) {
  type.def("skim", [](const Dataset& dataset, nb::handle record, const std::string& output, const Names& branches,
                      bool force, bool unique, nb::handle settings) {
    const Cut cut = cut_in(record);
    const SkimOptions options{output, branches, force, unique};
    return tuple_of(run_aside(settings, [&](const RunOptions& run) { return dataset.skim(cut, options, run); }));
  });
  type.def("skim_ids", [](const Dataset& dataset, const Names& ids, const std::string& output, const Names& branches,
                          bool force, bool unique, nb::handle settings) {
    const SkimOptions options{output, branches, force, unique};
    return tuple_of(run_aside(settings, [&](const RunOptions& run) { return dataset.pick(ids, options, run).skim; }));
  });
}

void add_tallies(nb::class_<Dataset>& type) {
  type.def("count", [](const Dataset& dataset, nb::handle record, nb::handle settings) {
    const Cut cut = cut_in(record);
    return run_aside(settings, [&](const RunOptions& run) { return dataset.count(cut, run); });
  });
  type.def("cutflow", [](const Dataset& dataset, const Names& steps, const std::string& weight, nb::handle record,
                         nb::handle settings) {
    const Cut cut = cut_in(record);
    CutFlow flow = run_aside(settings, [&](const RunOptions& run) { return dataset.cutflow(steps, weight, cut, run); });
    flow.passed.insert(flow.passed.begin(), flow.all);
    return list_of(flow.passed);
  });
  type.def("hist", [](const Dataset& dataset, const std::string& expression, nb::handle record, std::uint64_t bins,
                      const std::vector<double>& edges, const std::string& weight, nb::handle settings) {
    const Cut cut = cut_in(record);
    const HistogramOptions options{bins, edges, weight};
    const Histogram made =
        run_aside(settings, [&](const RunOptions& run) { return dataset.histogram(expression, cut, options, run); });
    return nb::make_tuple(made.edges, list_of(made.bins), list_of({made.underflow, made.overflow, made.not_a_number}));
  });
}

void add_functions(nb::module_& core) {
  core.def(
      "open", [](const std::string& address, const std::string& tree, const std::string& profile, nb::handle settings) {
        return run_aside(settings, [&](const RunOptions& run) { return Dataset::open(address, {tree, profile}, run); });
      });
  core.def("index", [](const std::string& dataset, const Names& inputs, const std::string& tree, const Names& tags,
                       const Names& definitions, const Names& ids, const std::string& profile, const Labels& labels,
                       const Names& friends, nb::handle settings) {
    const IndexOptions options{tree, tags, definitions, ids, profile, labels, friends};
    const IndexReport report =
        run_aside(settings, [&](const RunOptions& run) { return index(dataset, inputs, options, run); });
    return nb::make_tuple(report.version, report.files_read, report.bytes_read, list_of(report.skipped));
  });
  core.def("read_mask", [](const std::string& path) {
    return list_of(read_mask(path),
                   [](const LumiRange& range) { return nb::make_tuple(range.run, range.first, range.last); });
  });
  core.def("trust", [](const std::string& path) { return trust_library(path).sha256; });
  core.def("read_id_list", &read_id_list);
  core.def("split_lists", &split_lists);
  core.def("run_parcel", [](const nb::bytes& parcel, nb::handle settings) {
    const std::string_view bytes(parcel.c_str(), parcel.size());
    const std::string result =
        run_aside(settings, [&](const RunOptions& run) { return run_serialized_job(bytes, *run.cancel); });
    return nb::bytes(result.data(), result.size());
  });
}

nb::list list_of(const std::vector<PackFault>& faults) {
  return list_of(faults, [](const PackFault& fault) { return nb::make_tuple(text(fault.name), text(fault.cause)); });
}

template <typename Verb>
nb::tuple pack_report(nb::handle settings, const Verb& verb) {
  const PackReport report = run_aside(settings, verb);
  return nb::make_tuple(report.files, report.bytes, list_of(report.faults));
}

/// It takes microseconds, so it starts no thread. Only a wait for a server heeds signals.
nb::bytes read_packed(const Pack& pack, const std::string& name) {
  nb::bytes content;
  const auto room_for = [&](std::size_t size) {
    const nb::gil_scoped_acquire held;
    content = nb::steal<nb::bytes>(PyBytes_FromStringAndSize(nullptr, static_cast<Py_ssize_t>(size)));
    if (!content.is_valid()) throw nb::python_error();
    return PyBytes_AsString(content.ptr());
  };
  {
    const nb::gil_scoped_release released;
    const ScopedWaitCallback interruptible([] {
      const nb::gil_scoped_acquire held;
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
    });
    try {
      pack.read_into(name, room_for);
    } catch (const Error& error) {
      throw Error(error.code(), name + ": " + error.what());
    }
  }
  return content;
}

void add_packs(nb::module_& core) {
  nb::class_<Pack> type(core, "Pack");
  type.def("read", &read_packed);
  type.def("list", [](const Pack& pack, const Names& patterns, nb::handle settings) {
    const PackListing listing = run_aside(settings, [&](const RunOptions& run) { return pack.list(patterns, run); });
    const auto pair_of = [](const PackedFile& file) { return nb::make_tuple(text(file.name), file.size_bytes); };
    return nb::make_tuple(list_of(listing.files, pair_of), list_of(listing.faults));
  });
  type.def("extract", [](const Pack& pack, const std::string& to, const Names& names, bool force, nb::handle settings) {
    return pack_report(settings, [&](const RunOptions& run) { return pack.extract(to, names, force, run); });
  });
  type.def("check", [](const Pack& pack, nb::handle settings) {
    return pack_report(settings, [&](const RunOptions& run) { return pack.check(run); });
  });
  core.def("open_pack", [](const std::string& store, nb::handle settings) {
    return run_aside(settings, [&](const RunOptions& run) { return Pack::open(store, run); });
  });
  core.def("add_to_pack", [](const std::string& store, const Names& paths, std::uint64_t container_bytes,
                             bool remove_sources, nb::handle settings) {
    const PackOptions options{container_bytes, remove_sources};
    return pack_report(settings, [&](const RunOptions& run) { return add_to_pack(store, paths, options, run); });
  });
  core.def("remove_from_pack", [](const std::string& store, const Names& patterns, nb::handle settings) {
    return pack_report(settings, [&](const RunOptions& run) { return remove_from_pack(store, patterns, run); });
  });
  core.def("compact_pack", [](const std::string& store, nb::handle settings) {
    return run_aside(settings, [&](const RunOptions& run) { return compact_pack(store, run); });
  });
}

void fill(nb::module_& core) {
  // Datasets in globals outlive the module, which is no leak.
  nb::set_leak_warnings(false);
  nb::register_exception_translator(raise_in_python);
  core.attr("version") = SKIMDEX_VERSION;
  nb::class_<Dataset> type(core, "Dataset");
  for (const auto add : {add_descriptions, add_row_verbs, add_skims, add_tallies}) add(type);
  add_functions(core);
  add_packs(core);
}

}  // namespace
}  // namespace skimdex::python

NB_MODULE(_core, core) { skimdex::python::fill(core); }
