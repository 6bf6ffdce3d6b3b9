#include "rootio/plugin_columns.h"

#include <dlfcn.h>

#include <cmath>

#include "base/checksum.h"
#include "base/file.h"
#include "expr/binder.h"
#include "expr/typing.h"
#include "skimdex/plugin.h"
#include "sources/plugin_trust.h"
#include "sources/sources.h"
#include "tag_index/source_batch.h"

namespace skimdex::rootio {
namespace {

const TagPlugin& load(const tag_index::Plugin& plugin, std::span<const std::string> trusted) {
  struct Build {
    std::string digest;
    std::string sha256;
  };
  // A library cannot be unloaded reliably, so this process keeps the build that it loaded first.
  static std::map<std::string, Build> loaded;
  Build build;
  if (loaded.contains(plugin.path)) {
    build = loaded[plugin.path];
  } else {
    // Given a name without a slash, dlopen would search for a different file from the one that is read here.
    if (!plugin.path.starts_with('/') || !sources::find_stamp(plugin.path))
      fail(ErrorCode::kBadRequest, "the plug-in {} is not there", plugin.path);
    const std::string bytes = read_file(plugin.path);
    build = {digest(bytes), sources::sha256_of(bytes)};
  }
  if (build.digest != plugin.digest)
    fail(ErrorCode::kSourceChanged, "the plug-in {} has changed; run `skimdex index` again", plugin.path);
  sources::require_trusted(plugin.path, build.sha256, trusted);
  void* library = ::dlopen(plugin.path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library != nullptr ? ::dlsym(library, "skimdex_tag_plugin_v1") : nullptr;
  if (entry == nullptr) fail(ErrorCode::kBadRequest, "cannot load the plug-in {}: {}", plugin.path, ::dlerror());
  loaded[plugin.path] = build;
  const TagPlugin* found = reinterpret_cast<decltype(&skimdex_tag_plugin_v1)>(entry)();
  if (found == nullptr) fail(ErrorCode::kBadRequest, "the plug-in {} gives nothing", plugin.path);
  return *found;
}

class PluginColumns final : public ColumnSource {
 public:
  PluginColumns(const TagPlugin& plugin, std::string path, ColumnSource& events, expr::Expr inputs, Heartbeat heartbeat)
      : plugin_(plugin),
        path_(std::move(path)),
        events_(events),
        inputs_(std::move(inputs)),
        heartbeat_(std::move(heartbeat)) {
    for (const TagPlugin::Tag& tag : plugin.tags()) {
      expr::require_plain_name(tag.name, "tag of the plug-in " + path_);
      columns_.push_back({.name = tag.name, .type = tag.is_integer ? Type::kInt64 : Type::kDouble});
    }
  }

  [[nodiscard]] std::uint64_t entries() const override { return events_.entries(); }
  [[nodiscard]] const std::vector<ColumnInfo>& columns() const override { return columns_; }
  [[nodiscard]] double bytes_per_entry(std::size_t /*column*/) const override { return sizeof(double); }

  std::vector<ColumnData> read(std::span<const ColumnRequest> requests, const EntryRanges& entries) override {
    std::vector<ColumnData> results;
    for (const ColumnRequest& request : requests) results.push_back({.type = columns_[request.column].type});
    std::vector<double> tags(columns_.size());
    std::vector<std::span<const double>> elements(inputs_.args.size());
    tag_index::for_each_batch(events_, "", inputs_, entries, [&](const tag_index::SourceBatch& batch) {
      const std::vector<expr::Value> inputs = inputs_of(batch);
      for (std::size_t row = 0; row < batch.entries.size(); ++row) {
        for (std::size_t i = 0; i < inputs.size(); ++i) {
          const expr::Positions& offsets = *inputs[i].offsets;
          elements[i] = {std::get<expr::Reals>(inputs[i].data).data() + offsets[row], offsets[row + 1] - offsets[row]};
        }
        std::ranges::fill(tags, 0);
        heartbeat_();
        try {
          plugin_.compute(elements, tags);
          for (std::size_t i = 0; i < requests.size(); ++i) append(requests[i].column, tags, results[i]);
        } catch (const std::exception& error) {
          fail(ErrorCode::kFailed, "the plug-in {} failed in entry {}: {}", path_, batch.entries[row], error.what());
        }
      }
    });
    return results;
  }

 private:
  [[nodiscard]] std::vector<expr::Value> inputs_of(const tag_index::SourceBatch& batch) const {
    std::vector<expr::Value> values;
    for (const expr::Expr& input : inputs_.args) {
      expr::Value& value = values.emplace_back(expr::as_array(batch.evaluator().value_of(input)));
      expr::Reals& numbers = expr::to_reals(value);
      for (std::size_t i = 0; i < numbers.size(); ++i) numbers[i] = value.state(i) == expr::kPresent ? numbers[i] : NAN;
    }
    return values;
  }

  void append(std::size_t column, std::span<const double> tags, ColumnData& data) const {
    const double tag = tags[column];
    if (data.type == Type::kDouble) {
      *data.extend<double>(1) = tag;
      return;
    }
    if (tag != std::trunc(tag) || std::abs(tag) > 0x1p53) {
      fail(ErrorCode::kFailed, "{} is an integer, and cannot be {}", columns_[column].name, tag);
    }
    *data.extend<std::int64_t>(1) = static_cast<std::int64_t>(tag);
  }

  const TagPlugin& plugin_;
  std::string path_;
  ColumnSource& events_;
  /// The arguments of this expression are the plug-in's inputs.
  expr::Expr inputs_;
  Heartbeat heartbeat_;
  std::vector<ColumnInfo> columns_;
};

}  // namespace

std::unique_ptr<ColumnSource> open_plugin_columns(const tag_index::Plugin& plugin, std::span<const std::string> trusted,
                                                  ColumnSource& events, Heartbeat heartbeat,
                                                  std::vector<std::string>& why_not) {
  const TagPlugin& loaded = load(plugin, trusted);
  const expr::Catalog catalog(events.columns(), {});
  expr::Expr inputs;
  try {
    for (const std::string& text : loaded.inputs())
      expr::require_number(inputs.args.emplace_back(expr::compile(text, catalog)), text);
  } catch (const Error& error) {
    why_not.push_back(fmt::format("the plug-in {} gives no tags: {}", plugin.path, error.what()));
    return nullptr;
  }
  return std::make_unique<PluginColumns>(loaded, plugin.path, events, std::move(inputs), std::move(heartbeat));
}

}  // namespace skimdex::rootio
