#include "ingest/choose_settings.h"

#include "base/report.h"
#include "base/text.h"
#include "expr/binder.h"
#include "expr/definitions.h"
#include "ingest/profiles.h"
#include "ingest/survey.h"
#include "tag_index/conventions.h"

namespace skimdex::ingest {
namespace {

void set_definition(const expr::Definition& definition, std::vector<expr::Definition>& definitions) {
  const auto place = std::ranges::find(definitions, definition.name, &expr::Definition::name);
  (place == definitions.end() ? definitions.emplace_back() : *place) = definition;
}

void add_tags(const std::vector<std::string>& globs, std::vector<std::string>& tags) {
  for (const std::string& glob : globs) {
    // The last glob that matches decides, so an earlier copy of this one never does.
    std::erase(tags, glob);
    tags.push_back(glob);
  }
}

/// Checks the ids, and returns them with full branch names, so that a later file cannot make them ambiguous.
std::vector<std::string> spelled_ids(std::vector<std::string> ids, const expr::Catalog& catalog) {
  for (std::string& name : ids) {
    const expr::Expr id = expr::compile_name(name, catalog);
    bool uses_label = false;
    expr::for_each_node(id, [&](const expr::Expr& node) { uses_label |= node.op == expr::Op::kLabel; });
    if (id.kind != expr::Kind::kInteger || id.is_array || uses_label ||
        (id.op != expr::Op::kColumn && id.op != expr::Op::kDefined)) {
      fail(ErrorCode::kBadRequest,
           "the id {} must be a branch, or a definition computed from branches, with one integer an event", name);
    }
    if (id.op == expr::Op::kColumn) name = id.text;
  }
  return ids;
}

class Chooser {
 public:
  Chooser(const tag_index::Inventory& inventory, const IndexOptions& options, std::span<const std::string> addresses,
          tasks::WorkerPool& workers)
      : inventory_(inventory),
        options_(options),
        addresses_(addresses),
        workers_(workers),
        settings_(inventory.settings),
        survey_(inventory, tree_asked_for(), options.recover, workers) {}

  tag_index::Settings choose(const FriendPairing& pairing, std::vector<tag_index::Join> joins) && {
    if (options_.ids.size() > 3) fail(ErrorCode::kBadRequest, "an id has at most three columns: RUN,LUMI,EVENT");
    add_tags(is_new() && options_.tags.empty() ? std::vector{std::string(tag_index::kDefaultTags)} : options_.tags,
             settings_.tags);
    // A list that starts with an exclusion subtracts from the default tags.
    if (settings_.tags[0].starts_with('!')) settings_.tags.emplace(settings_.tags.begin(), tag_index::kDefaultTags);
    for (const std::string& text : options_.definitions)
      text.starts_with('!') ? remove_definition(text.substr(1))
                            : set_definition(expr::parse_definition(text), settings_.definitions);
    settings_.friends = pairing.rules;

    const std::optional<tag_index::Profile> profile = find_tree_and_profile();
    if (profile) adopt(*profile);
    identify_plugins(settings_.profile, profile.has_value());
    if (!options_.friends.empty() || settings_.profile.plugins != inventory_.settings.profile.plugins) {
      survey_.try_additions(files_to_try(), pairing, settings_.profile.plugins);
    }
    find_labels();
    choose_ids(profile.has_value());
    settings_.joins = std::move(joins);
    for (const tag_index::Join& join : settings_.joins) {
      if (std::ranges::count(settings_.friends, join.rule.name, &tag_index::FriendRule::name) > 0)
        fail(ErrorCode::kBadRequest, "a friend and a join are both named {}; name one otherwise, as in NAME:TREE",
             join.rule.name);
      survey_.add(join.event_columns());
    }
    if (!options_.definitions.empty() || !options_.ids.empty()) {
      try {
        check_names();
      } catch (const Error&) {
        survey_.widen(addresses_);
        check_names();
      }
    }
    check_labels();
    notify_idle_globs();
    if (profile) notify_idle_definitions();
    return std::move(settings_);
  }

 private:
  [[nodiscard]] bool is_new() const { return inventory_.settings.tree.empty(); }
  [[nodiscard]] bool has_events() const { return inventory_.base() != nullptr && inventory_.base()->events() > 0; }
  [[nodiscard]] const RunOptions& run() const { return workers_.run_options(); }
  [[nodiscard]] bool is_the_profiles(const expr::Definition& definition) const {
    return std::ranges::count(settings_.profile.definitions, definition) > 0;
  }
  /// Returns a catalog of the surveyed columns, the labels, and the first `definitions` definitions.
  [[nodiscard]] expr::Catalog catalog(std::size_t definitions = SIZE_MAX) const {
    expr::Catalog names(survey_.columns(),
                        std::span(settings_.definitions).first(std::min(definitions, settings_.definitions.size())),
                        labels_);
    names.use_collection_names(settings_.profile.collections);
    return names;
  }

  [[nodiscard]] std::string tree_asked_for() const {
    std::string tree = options_.tree.substr(std::min(options_.tree.find_first_not_of('/'), options_.tree.size()));
    if (is_new()) return tree;
    if (tree.empty() || tree == inventory_.settings.tree) return inventory_.settings.tree;
    fail(ErrorCode::kBadRequest, "this dataset holds the tree {}; index {} into another one", inventory_.settings.tree,
         tree);
  }

  [[nodiscard]] std::vector<std::string> files_to_try() const {
    std::vector<std::string> files(addresses_.begin(), addresses_.end());
    if (!files.empty()) return files;
    inventory_.for_each_file([&](std::uint64_t, const tag_index::FileRecord& file) {
      if (file.tree) files.push_back(file.source.address);
    });
    return files;
  }

  std::optional<tag_index::Profile> find_tree_and_profile() {
    const bool is_chosen = !options_.profile.empty();
    const std::vector<tag_index::Profile> profiles =
        is_new() || is_chosen ? load_profiles(options_.profile, workers_) : std::vector<tag_index::Profile>();
    std::optional<tag_index::Profile> profile = is_chosen ? std::optional(profiles[0]) : std::nullopt;
    if (is_new()) {
      profile = survey_.find_tree(addresses_, profiles, is_chosen);
    } else if (!has_events()) {
      survey_.widen(addresses_);
    }
    settings_.tree = survey_.tree();
    return profile;
  }

  /// Removes a definition of the user's. If it had replaced one of the profile, that applies again.
  void remove_definition(const std::string& name) {
    const auto own = std::ranges::find(settings_.definitions, name, &expr::Definition::name);
    if (own == settings_.definitions.end()) {
      std::vector<std::string> names;
      std::ranges::transform(settings_.definitions, std::back_inserter(names), &expr::Definition::name);
      fail(ErrorCode::kBadRequest, "there is no definition {} to remove{}", name, suggest(name, names));
    }
    if (is_the_profiles(*own))
      fail(ErrorCode::kBadRequest, "the profile defines {0}; `--tags '!{0}'` stops storing it", name);
    const auto original = std::ranges::find(settings_.profile.definitions, name, &expr::Definition::name);
    if (original == settings_.profile.definitions.end()) {
      settings_.definitions.erase(own);
    } else {
      *own = *original;
    }
  }

  /// Applies a profile. The user's definitions stay, and override those of the profile that have the same name.
  void adopt(tag_index::Profile profile) {
    std::erase_if(profile.definitions, [&](const expr::Definition& definition) {
      const bool is_branch = std::ranges::count(survey_.columns(), definition.name, &ColumnInfo::name) > 0;
      if (is_branch) notify(run(), "{} is a branch of these files, so the profile does not define it", definition.name);
      return is_branch;
    });
    std::vector<expr::Definition> definitions = profile.definitions;
    for (const expr::Definition& definition : settings_.definitions) {
      if (!is_the_profiles(definition)) set_definition(definition, definitions);
    }
    settings_.definitions = std::move(definitions);
    settings_.profile = std::move(profile);
  }

  void find_labels() {
    expr::LabelTypes types;
    for (const auto& [name, matchers] : settings_.profile.labels) types.add({{name, ""}});
    if (const tag_index::Snapshot* base = inventory_.base()) {
      for (const tag_index::SchemaRow& schema : base->manifest().schemas) types.add(schema.labels);
    }
    types.add(options_.labels);
    labels_ = types.all();
  }

  void choose_ids(bool has_new_profile) {
    if (!options_.ids.empty()) {
      settings_.ids = options_.ids;
      settings_.are_ids_named = true;
      return;
    }
    const tag_index::Profile& profile = settings_.profile;
    try {
      if (has_new_profile && !profile.ids.empty()) {
        settings_.ids = spelled_ids(profile.ids, catalog());
        settings_.are_ids_named = true;
      }
    } catch (const Error& error) {
      if (profile.trees.empty() || std::ranges::count(profile.trees, settings_.tree) > 0) {
        notify(run(), "warning: the ids of the profile {} do not suit these files: {}", profile.name, error.what());
      }
    }
    if (!settings_.ids.empty() || has_events()) return;
    settings_.ids = tag_index::find_id_columns(catalog(0));
    if (settings_.ids.empty()) settings_.ids = guess_defined_ids();
  }

  /// Returns the profile's definitions that have the usual names of ids, if these files can give them.
  [[nodiscard]] std::vector<std::string> guess_defined_ids() const {
    std::vector<std::string> ids;
    for (const tag_index::IdRole role : {tag_index::IdRole::kRun, tag_index::IdRole::kEvent}) {
      const auto has_role = [&](const expr::Definition& each) { return tag_index::id_role(each.name) == role; };
      const auto found = std::ranges::find_if(settings_.profile.definitions, has_role);
      if (found != settings_.profile.definitions.end()) {
        ids.push_back(found->name);
      } else if (role == tag_index::IdRole::kEvent) {
        return {};
      }
    }
    try {
      return spelled_ids(ids, catalog());
    } catch (const Error&) {
      return {};
    }
  }

  void check_names() {
    for (std::size_t i = 0; i < settings_.definitions.size(); ++i) {
      const expr::Definition& definition = settings_.definitions[i];
      if (!is_the_profiles(definition)) expr::check_definition(definition, catalog(i));
    }
    settings_.ids = spelled_ids(settings_.ids, catalog());
  }

  void check_labels() const {
    for (const auto& [name, value] : options_.labels) {
      expr::require_plain_name(name, "label");
      if (catalog().knows(name) && !value.empty()) {
        fail(ErrorCode::kBadRequest, "{} is a branch or a definition already; give the label another name", name);
      }
      if (name == expr::kSimulatedLabel && !value.empty() && value != "true" && value != "false") {
        fail(ErrorCode::kBadRequest, "the label {} is true or false, and not '{}'", name, value);
      }
    }
  }

  void notify_idle_globs() const {
    for (const std::string& tag : options_.tags) {
      const std::string glob = tag.substr(tag.starts_with('!') ? 1 : 0);
      const auto matches = [&](const ColumnInfo& column) { return expr::column_matches(glob, column); };
      const auto is_named = [&](const expr::Definition& definition) { return glob_matches(glob, definition.name); };
      if (tag == tag_index::kDefaultTags || tag == tag_index::kNoTags ||
          std::ranges::any_of(survey_.columns(), matches) || std::ranges::any_of(settings_.definitions, is_named)) {
        continue;
      }
      notify(run(), "warning: the tag {} matches no branch seen so far{}", glob, catalog().suggestion(glob));
    }
  }

  /// Reports the profile's definitions that do not compile. The files may just lack a branch, but a typo must be seen.
  void notify_idle_definitions() const {
    if (std::ranges::count(settings_.tags, tag_index::kDefaultTags) == 0) return;
    const expr::Catalog all = catalog();
    std::vector<std::string> names;
    std::string first_cause;
    for (const expr::Definition& definition : settings_.profile.definitions) {
      try {
        if (!expr::names_objects(definition.name, all)) expr::compile_name(definition.name, all);
      } catch (const Error& error) {
        if (names.empty()) first_cause = error.what();
        names.push_back(definition.name);
      }
    }
    if (!names.empty())
      notify(run(), "the first file cannot give the profile's {}: {}", join_some(names, 4), first_cause);
  }

  const tag_index::Inventory& inventory_;
  const IndexOptions& options_;
  std::span<const std::string> addresses_;
  tasks::WorkerPool& workers_;
  tag_index::Settings settings_;
  Survey survey_;
  std::vector<expr::LabelInfo> labels_;
};

}  // namespace

tag_index::Settings choose_settings(const tag_index::Inventory& inventory, const IndexOptions& options,
                                    std::span<const std::string> addresses, const FriendPairing& pairing,
                                    std::vector<tag_index::Join> joins, tasks::WorkerPool& workers) {
  return Chooser(inventory, options, addresses, workers).choose(pairing, std::move(joins));
}

}  // namespace skimdex::ingest
