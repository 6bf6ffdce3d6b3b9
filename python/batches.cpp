// Record batches for pyarrow, DuckDB and Polars, by Arrow's PyCapsule interface.
#include "bindings.h"
#include "dataset/access.h"
#include "dataset/table_stream.h"

namespace skimdex::python {
namespace {

/// Returns a capsule that owns `node`, and releases it unless the receiver has taken it over.
template <typename Node>
nb::capsule capsule_of(const Node& node, const char* name) {
  return nb::capsule(new Node(node), name, [](void* held) noexcept {
    const std::unique_ptr<Node> own(static_cast<Node*>(held));
    if (own->release != nullptr) own->release(own.get());
  });
}

/// A stream that Python reads batch by batch, so that it can show notices and handle signals meanwhile.
class Batches {
 public:
  Batches(const Dataset& dataset, const Cut& cut, const Names& columns, nb::handle settings) {
    RunOptions own = run_options_in(settings);
    own.on_notice = [this](std::string_view notice) {
      const std::scoped_lock lock(mutex_);
      notices_.emplace_back(notice);
    };
    stream_ = run_in_thread(settings, [&](const RunOptions&) {
      return std::make_unique<dataset::TableStream>(dataset::opened(dataset), cut, columns, own);
    });
  }

  [[nodiscard]] nb::capsule schema() const {
    ArrowSchema schema{};
    stream_->export_schema(schema);
    return capsule_of(schema, "arrow_schema");
  }

  /// Returns a capsule with the next batch, or None at the end.
  nb::object next(nb::handle settings) {
    ArrowArray array{};
    const bool has_more = run_in_thread(settings, [&](const RunOptions& run) {
      const bool is_filled = stream_->next(array);
      const std::scoped_lock lock(mutex_);
      for (const std::string& notice : std::exchange(notices_, {})) run.on_notice(notice);
      return is_filled;
    });
    return has_more ? nb::object(capsule_of(array, "arrow_array")) : nb::none();
  }

 private:
  std::mutex mutex_;
  Names notices_;
  /// It is declared last, so that its thread ends first.
  std::unique_ptr<dataset::TableStream> stream_;
};

}  // namespace

void add_batches(nb::module_& core, nb::class_<Dataset>& type) {
  nb::class_<Batches>(core, "Batches").def("schema", &Batches::schema).def("next", &Batches::next);
  type.def("batches", [](const Dataset& dataset, nb::handle record, const Names& columns, nb::handle settings) {
    return new Batches(dataset, cut_in(record), columns, settings);
  });
  type.def("arrow_stream", [](const Dataset& dataset, nb::handle record, const Names& columns, nb::handle settings) {
    const Cut cut = cut_in(record);
    const RunOptions own = run_options_in(settings);
    ArrowArrayStream stream{};
    run_in_thread(settings, [&](const RunOptions&) { dataset.to_arrow(cut, columns, stream, own); });
    return capsule_of(stream, "arrow_array_stream");
  });
}

}  // namespace skimdex::python
