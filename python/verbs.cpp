// The verbs that read a dataset's events.
#include <nlohmann/json.hpp>

#include "bindings.h"
#include "columns.h"
#include "dataset/access.h"
#include "verbs/descriptions.h"
#include "verbs/option_texts.h"

namespace skimdex::python {
namespace {

/// Moves `values` into a NumPy array, which then owns the memory.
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

/// Returns the columns of the rows that `verb(visitor, run)` gives, and what `verb` returns.
template <typename Verb>
nb::tuple gather(const Dataset& dataset, const Names& names, nb::handle settings, const Verb& verb) {
  Table table(query::row_columns(*dataset::opened(dataset).snapshot, names));
  const auto result = run_in_thread(
      settings, [&](const RunOptions& run) { return verb([&](const Rows& rows) { table.add(rows); }, run); });
  return nb::make_tuple(columns_of(table), result);
}

nb::tuple tuple_of(const SkimReport& report) {
  return nb::make_tuple(report.events, report.events_from_cache, report.bytes_read, report.bytes_written,
                        report.duplicates_dropped);
}

nb::object object_of(const verbs::Json& value) {
  if (value.is_array()) return list_of(value, object_of);
  if (value.is_string()) return text(value.get_ref<const std::string&>());
  if (value.is_boolean()) return nb::bool_(value.get<bool>());
  if (value.is_number_unsigned()) return nb::int_(value.get<std::uint64_t>());
  if (value.is_number_integer()) return nb::int_(value.get<std::int64_t>());
  if (value.is_number_float()) return nb::float_(value.get<double>());
  if (value.is_null()) return nb::none();
  nb::dict fields;
  for (const auto& [name, field] : value.items()) fields[text(name)] = object_of(field);
  return fields;
}

void add_summaries(nb::class_<Dataset>& type) {
  type.def("verb", [](const Dataset& dataset, const std::string& name, nb::handle record,
                      const std::map<std::string, Names>& values, nb::handle settings) {
    const Cut cut = cut_in(record);
    const verbs::Verb* verb = verbs::find_verb(name);
    if (verb == nullptr) fail(ErrorCode::kBadRequest, "there is no verb {}", name);
    return object_of(
        run_in_thread(settings, [&](const RunOptions& run) { return verb->answer({dataset, cut, {values}, run}); }));
  });
  type.def("info", [](const Dataset& dataset, nb::handle settings) {
    return object_of(run_in_thread(settings, [&](const RunOptions&) { return verbs::description_json(dataset); }));
  });
  type.def("check", [](const Dataset& dataset, bool is_deep, nb::handle settings) {
    const CheckDepth depth = is_deep ? CheckDepth::kAllBytes : CheckDepth::kQuick;
    return object_of(
        run_in_thread(settings, [&](const RunOptions& run) { return verbs::faults_json(dataset.check(run, depth)); }));
  });
  type.def("lumi_blocks", [](const Dataset& dataset, nb::handle record, nb::handle settings) {
    const Cut cut = cut_in(record);
    return run_in_thread(settings, [&](const RunOptions& run) { return to_json(dataset.lumi_blocks(cut, run)); });
  });
  type.def("compare", [](const Dataset& dataset, const Dataset& other, nb::handle record, nb::handle settings) {
    const Cut cut = cut_in(record);
    return object_of(run_in_thread(
        settings, [&](const RunOptions& run) { return verbs::comparison_json(dataset.compare(other, cut, run)); }));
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
  type.def("compare_rows", [](const Dataset& dataset, const Dataset& other, nb::handle record, const std::string& show,
                              const Names& names, nb::handle settings) {
    const Cut cut = cut_in(record);
    const Presence shown = verbs::parse_presence(show);
    return gather(shown == Presence::kOnlyInSecond ? other : dataset, names, settings,
                  [&](const RowVisitor& visitor, const RunOptions& run) {
                    return dataset.compare(other, cut, shown, names, visitor, run).in_both;
                  });
  });
}

SkimOptions skim_options_in(nb::handle record) {
  const auto text_in = [&](const char* name) { return field<std::string>(record, name); };
  return {text_in("output"),
          field<Names>(record, "branches"),
          field<bool>(record, "force"),
          field<bool>(record, "unique"),
          text_in("best"),
          field<bool>(record, "vary"),
          text_in("format"),
          text_in("compression"),
          field<Names>(record, "carry")};
}

void add_skims(nb::class_<Dataset>& type) {
  type.def("skim", [](const Dataset& dataset, nb::handle record, nb::handle request, nb::handle settings) {
    const Cut cut = cut_in(record);
    const SkimOptions options = skim_options_in(request);
    return tuple_of(run_in_thread(settings, [&](const RunOptions& run) { return dataset.skim(cut, options, run); }));
  });
  type.def("skim_ids", [](const Dataset& dataset, const Names& ids, nb::handle request, nb::handle settings) {
    const SkimOptions options = skim_options_in(request);
    return tuple_of(
        run_in_thread(settings, [&](const RunOptions& run) { return dataset.pick(ids, options, run).skim; }));
  });
  type.def("skim_each", [](const Dataset& dataset, const Names& names, const nb::list& records, nb::handle request,
                           nb::handle settings) {
    std::vector<NamedCut> cuts;
    for (const std::string& name : names) cuts.push_back({name, cut_in(records[cuts.size()])});
    const SkimOptions options = skim_options_in(request);
    return list_of(
        run_in_thread(settings, [&](const RunOptions& run) { return dataset.skim_each(cuts, options, run); }),
        tuple_of);
  });
  type.def("skim_in_parts", [](const Dataset& dataset, nb::handle record, const std::string& split, nb::handle request,
                               nb::handle settings) {
    const Cut cut = cut_in(record);
    const SkimOptions options = skim_options_in(request);
    const SplitReport report = run_in_thread(settings, [&](const RunOptions& run) {
      return dataset.skim_in_parts(cut, options, verbs::parse_split(split, "split"), run);
    });
    return nb::make_tuple(list_of(report.parts, text), report.parts_found, tuple_of(report.total));
  });
  type.def("warm", [](const Dataset& dataset, nb::handle record, const Names& branches, bool pin, nb::handle settings) {
    const Cut cut = cut_in(record);
    const WarmReport report =
        run_in_thread(settings, [&](const RunOptions& run) { return dataset.warm(cut, {branches, pin}, run); });
    return nb::make_tuple(tuple_of(report.fetched), report.is_complete);
  });
}

void add_exports(nb::class_<Dataset>& type) {
  type.def("save", [](const Dataset& dataset, nb::handle record, const Names& columns, const std::string& output,
                      bool force, const std::string& format, const std::string& compression, nb::handle settings) {
    const Cut cut = cut_in(record);
    return run_in_thread(settings, [&](const RunOptions& run) {
      return dataset.save(cut, columns, {output, force, format, compression}, run);
    });
  });
  type.def("save_entry_list",
           [](const Dataset& dataset, nb::handle record, const std::string& output, bool force, nb::handle settings) {
             const Cut cut = cut_in(record);
             return run_in_thread(
                 settings, [&](const RunOptions& run) { return dataset.save_entry_list(cut, output, force, run); });
           });
  type.def("save_boss_tags", [](const Dataset& dataset, nb::handle record, const std::string& output, bool force,
                                nb::handle settings) {
    const Cut cut = cut_in(record);
    return list_of(
        run_in_thread(settings, [&](const RunOptions& run) { return dataset.save_boss_tags(cut, output, force, run); }),
        text);
  });
}

}  // namespace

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

void add_verbs(nb::class_<Dataset>& type) {
  for (const auto add : {add_summaries, add_row_verbs, add_skims, add_exports}) add(type);
}

}  // namespace skimdex::python
