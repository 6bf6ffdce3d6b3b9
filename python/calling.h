// Runs verbs for Python, and translates their errors into Python exceptions.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <future>

#include "base/waiting.h"
#include "skimdex/error.h"

namespace skimdex::python {

namespace nb = nanobind;
using Names = std::vector<std::string>;

/// Converts bytes to a str with surrogate escapes, since file names and texts in events need not be UTF-8.
inline nb::object text(std::string_view bytes) {
  return nb::steal(PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), "surrogateescape"));
}

template <typename Items, typename Convert>
nb::list list_of(const Items& items, Convert convert) {
  nb::list all;
  for (const auto& item : items) all.append(convert(item));
  return all;
}

template <typename T>
T field(nb::handle record, const char* name) {
  return nb::cast<T>(record.attr(name));
}

/// Returns the options that a Python `Settings` describes.
inline RunOptions run_options_in(nb::handle settings) {
  RunOptions run{.threads = field<unsigned>(settings, "threads")};
  run.cache.enabled = field<bool>(settings, "cache");
  run.libraries = field<Names>(settings, "libraries");
  run.scheduler = field<std::string>(settings, "scheduler");
  return run;
}

/// Runs `verb(run)` on a thread of its own, while this one lets Python handle signals, and calls `settings.poll` with
/// the notices so far. It also keeps a progress bar up to date. If Python raises, the verb is cancelled and waited for.
template <typename Verb>
auto run_in_thread(nb::handle settings, const Verb& verb) {
  std::atomic<bool> cancel = false;
  std::mutex mutex;
  Names notices;
  struct Progress {
    std::string stage;
    std::uint64_t done = 0;
    std::uint64_t total = 0;
  } progress;
  const nb::object bar = settings.attr("progress_bar")();
  RunOptions run = run_options_in(settings);
  run.cancel = &cancel;
  run.on_progress = [&](std::string_view stage, std::uint64_t done, std::uint64_t total) {
    const std::scoped_lock lock(mutex);
    progress = {std::string(stage), done, total};
  };
  run.on_notice = [&](std::string_view notice) {
    const std::scoped_lock lock(mutex);
    notices.emplace_back(notice);
  };
  auto result = std::async(std::launch::async, [&] {
    const ScopedWaitCallback cancellable(run);
    return verb(run);
  });
  try {
    for (bool is_done = false; !is_done;) {
      Names told;
      Progress latest;
      {
        const nb::gil_scoped_release released;
        is_done = result.wait_for(std::chrono::milliseconds(50)) == std::future_status::ready;
        const std::scoped_lock lock(mutex);
        told.swap(notices);
        latest = progress;
      }
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      settings.attr("poll")(list_of(told, text));
      if (!is_done) bar.attr("show")(text(latest.stage), latest.done, latest.total);
    }
  } catch (...) {
    cancel = true;
    {
      const nb::gil_scoped_release released;
      result.wait();
    }
    bar.attr("close")();
    throw;
  }
  bar.attr("close")();
  return result.get();
}

inline void raise_in_python(const std::exception_ptr& thrown, void* /*unused*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object raised =
        nb::module_::import_("skimdex._errors").attr("error_of")(static_cast<int>(error.code()), text(error.what()));
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
  }
}

}  // namespace skimdex::python
