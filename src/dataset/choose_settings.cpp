#include "dataset/choose_settings.h"

#include <set>

#include "base/report.h"
#include "base/text.h"
#include "expr/binder.h"
#include "expr/lexer.h"
#include "index/conventions.h"

namespace skimdex {
namespace {

/// Past this many files without it, a tree's or a column's name counts as mistyped.
constexpr std::size_t kMostFilesInVain = 16;

/// Looks into files, one at a time, for their tree and columns.
class Survey {
 public:
  Survey(const Inventory& inventory, std::string tree, WorkerPool& workers)
      : tree_(std::move(tree)), workers_(workers) {
    for (const auto& [digest, schema] : inventory.schemas) add(schema.columns);
  }

  [[nodiscard]] const std::string& tree() const { return tree_; }
  [[nodiscard]] const std::vector<ColumnInfo>& columns() const { return columns_; }

  /// Until a file has events.
  void find_tree(std::span<const std::string> addresses) {
    std::string fallback;
    std::size_t in_vain = 0;
    for (const std::string& address : addresses) {
      const std::optional<SurveyReply> reply = ask(address);
      if (!reply) continue;
      if (reply->trees.empty()) {
        causes_.push_back(address + ": " + describe_missing_tree(tree_, reply->tree_paths));
        if (!reply->tree_paths.empty() && ++in_vain == kMostFilesInVain) break;
        continue;
      }
      if (const TreeSurvey* filled = only_filled(address, *reply)) {
        tree_ = filled->tree.path;
        return add(filled->columns);
      }
      if (fallback.empty()) fallback = reply->trees[0].tree.path;
      if (reply->trees[0].tree.path == fallback) add(reply->trees[0].columns);
    }
    if (fallback.empty()) {
      std::string message = "no input has a tree to index";
      for (const std::string& cause : std::span(causes_).first(std::min(causes_.size(), kMostFilesInVain)))
        message += "\n  " + cause;
      fail(in_vain > 0 ? ErrorCode::kBadRequest : ErrorCode::kFailed, "{}", message);
    }
    tree_ = fallback;
  }

  /// Learns the columns of some files from all over the list, since branches come and go over a run period.
  void widen(std::span<const std::string> addresses) {
    const std::size_t count = std::min(addresses.size(), kMostFilesInVain);
    for (std::size_t i = 0; i < count; ++i) {
      const std::optional<SurveyReply> reply =
          ask(addresses[i * (addresses.size() - 1) / std::max<std::size_t>(count - 1, 1)]);
      if (reply && !reply->trees.empty()) add(reply->trees[0].columns);
    }
  }

 private:
  std::optional<SurveyReply> ask(const std::string& address) {
    std::optional<SurveyReply> reply;
    TaskQueue queue(workers_);
    queue.submit(SurveyTask{address, tree_}, address,
                 [&](Reply&& answer) { reply = std::get<SurveyReply>(std::move(answer)); });
    try {
      queue.finish();
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCancelled || !std::string_view(error.what()).starts_with(address)) throw;
      causes_.emplace_back(error.what());
    }
    return reply;
  }

  static const TreeSurvey* only_filled(const std::string& address, const SurveyReply& reply) {
    const TreeSurvey* filled = nullptr;
    std::vector<std::string> candidates;
    for (const TreeSurvey& tree : reply.trees) {
      if (tree.tree.entries == 0 || tree.columns.empty()) continue;
      filled = &tree;
      candidates.push_back(fmt::format("{} ({})", tree.tree.path, counted(tree.tree.entries, "event")));
    }
    if (candidates.size() <= 1) return filled;
    fail(ErrorCode::kBadRequest, "{} has several trees; choose one with --tree: {}", address,
         join_some(candidates, 32));
  }

  void add(const std::vector<ColumnInfo>& columns) {
    for (const ColumnInfo& column : columns) {
      if (known_.insert(encode(column)).second) columns_.push_back(column);
    }
  }

  std::string tree_;
  WorkerPool& workers_;
  std::vector<ColumnInfo> columns_;
  std::set<std::string> known_;
  std::vector<std::string> causes_;
};

bool is_plain_name(std::string_view name) {
  const auto is_word = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return !name.empty() && std::ranges::all_of(name, is_word) && tokenize(name)[0].sort == Token::Sort::kName;
}

void add_definition(const std::string& text, std::vector<Definition>& definitions) {
  const std::size_t equals = text.find('=');
  const std::string name(trimmed(std::string_view(text).substr(0, equals)));
  if (equals == std::string::npos || text.substr(equals).starts_with("==") || std::isdigit(name[0]) != 0 ||
      !is_plain_name(name)) {
    fail(ErrorCode::kBadRequest, "a definition is NAME=EXPRESSION, with a name of letters, digits and _; '{}' is not",
         text);
  }
  if (name == "file" || name == "entry") fail(ErrorCode::kBadRequest, "{} is built in; define another name", name);
  auto place = std::ranges::find(definitions, name, &Definition::name);
  if (place == definitions.end()) place = definitions.insert(place, {name});
  place->expression = trimmed(std::string_view(text).substr(equals + 1));
}

void add_tags(const std::vector<std::string>& globs, std::vector<std::string>& tags) {
  for (const std::string& glob : globs) {
    // The last glob that matches decides, so an earlier copy of this one never does.
    std::erase(tags, glob);
    tags.push_back(glob);
  }
}

/// Also spells the ids out in full, so that a later file cannot make them unclear.
void check_names(Settings& settings, std::span<const ColumnInfo> columns) {
  for (std::size_t i = 0; i < settings.definitions.size(); ++i) {
    const Definition& definition = settings.definitions[i];
    const Catalog earlier(columns, std::span(settings.definitions).first(i));
    if (!earlier.forms(definition.name).empty()) {
      fail(ErrorCode::kBadRequest, "{} is a branch already; define another name", definition.name);
    }
    try {
      compile(definition.expression, earlier);
    } catch (const Error& error) {
      fail(error.code(), "in the definition of {}: {}", definition.name, error.what());
    }
  }
  const Catalog catalog(columns, settings.definitions);
  for (std::string& name : settings.ids) {
    const Expr id = compile_name(name, catalog);
    if (id.kind != Kind::kInteger || id.is_array || (id.op != Op::kColumn && id.op != Op::kDefined)) {
      fail(ErrorCode::kBadRequest,
           "the id {} must be a branch, or a definition computed from branches, with one integer an event", name);
    }
    if (id.op == Op::kColumn) name = id.text;
  }
}

void notify_idle_globs(const std::vector<std::string>& globs, std::span<const ColumnInfo> columns,
                       const RunOptions& run) {
  for (const std::string& tag : globs) {
    const std::string glob = tag.substr(tag.starts_with('!') ? 1 : 0);
    const auto matches = [&](const ColumnInfo& column) { return column_matches(glob, column); };
    if (tag == kDefaultTags || tag == kNoTags || std::ranges::any_of(columns, matches)) continue;
    notify(run, "warning: the tag {} matches no branch seen so far{}", glob, Catalog(columns, {}).suggestion(glob));
  }
}

}  // namespace

std::string describe_missing_tree(const std::string& tree, std::span<const std::string> paths) {
  if (paths.empty()) return "it has no tree";
  return fmt::format("it has no tree {}, only {}", tree, join_some(paths));
}

Settings choose_settings(const Inventory& inventory, const IndexOptions& options,
                         std::span<const std::string> addresses, WorkerPool& workers) {
  Settings settings = inventory.settings;
  const bool is_new = settings.tree.empty();
  const std::string tree = options.tree.substr(std::min(options.tree.find_first_not_of('/'), options.tree.size()));
  if (!is_new && !tree.empty() && tree != settings.tree) {
    fail(ErrorCode::kBadRequest, "this dataset holds the tree {}; index {} into another one", settings.tree, tree);
  }
  if (options.ids.size() > 3) fail(ErrorCode::kBadRequest, "an id has at most three columns: RUN,LUMI,EVENT");
  add_tags(is_new && options.tags.empty() ? std::vector{std::string(kDefaultTags)} : options.tags, settings.tags);
  // Leaving branches out means leaving them out of the default.
  if (settings.tags[0].starts_with('!')) settings.tags.emplace(settings.tags.begin(), kDefaultTags);
  for (const std::string& text : options.definitions) add_definition(text, settings.definitions);
  if (!options.ids.empty()) settings.ids = options.ids;

  Survey survey(inventory, is_new ? tree : settings.tree, workers);
  if (is_new) {
    survey.find_tree(addresses);
  } else if (inventory.segments.empty()) {
    survey.widen(addresses);
  }
  settings.tree = survey.tree();
  if (settings.ids.empty() && inventory.segments.empty()) settings.ids = find_id_columns(Catalog(survey.columns(), {}));
  if (!options.definitions.empty() || !options.ids.empty()) {
    try {
      check_names(settings, survey.columns());
    } catch (const Error&) {
      survey.widen(addresses);
      check_names(settings, survey.columns());
    }
  }
  notify_idle_globs(options.tags, survey.columns(), workers.run_options());
  return settings;
}

}  // namespace skimdex
