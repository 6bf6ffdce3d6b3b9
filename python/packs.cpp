// The calls on packs of small files.
#include "bindings.h"
#include "skimdex/pack.h"

namespace skimdex::python {
namespace {

nb::list faults_of(const std::vector<PackFault>& faults) {
  return list_of(faults, [](const PackFault& fault) { return nb::make_tuple(text(fault.name), text(fault.cause)); });
}

template <typename Verb>
nb::tuple pack_report(nb::handle settings, const Verb& verb) {
  const PackReport report = run_in_thread(settings, verb);
  return nb::make_tuple(report.files, report.bytes, faults_of(report.faults));
}

/// A read takes microseconds, so this starts no thread. It checks for signals only while it waits for a server.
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

}  // namespace

void add_packs(nb::module_& core) {
  nb::class_<Pack> type(core, "Pack");
  type.def("read", &read_packed);
  type.def("list", [](const Pack& pack, const Names& patterns, nb::handle settings) {
    const PackListing listing =
        run_in_thread(settings, [&](const RunOptions& run) { return pack.list(patterns, run); });
    const auto pair_of = [](const PackedFile& file) { return nb::make_tuple(text(file.name), file.size_bytes); };
    return nb::make_tuple(list_of(listing.files, pair_of), faults_of(listing.faults));
  });
  type.def("extract", [](const Pack& pack, const std::string& to, const Names& names, bool force, nb::handle settings) {
    return pack_report(settings, [&](const RunOptions& run) { return pack.extract(to, names, force, run); });
  });
  type.def("check", [](const Pack& pack, nb::handle settings) {
    return pack_report(settings, [&](const RunOptions& run) { return pack.check(run); });
  });
  core.def("open_pack", [](const std::string& store, nb::handle settings) {
    return run_in_thread(settings, [&](const RunOptions& run) { return Pack::open(store, run); });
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
    return run_in_thread(settings, [&](const RunOptions& run) { return compact_pack(store, run); });
  });
}

}  // namespace skimdex::python
