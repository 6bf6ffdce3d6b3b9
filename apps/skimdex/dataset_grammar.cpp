// The options of the commands on datasets.
#include "grammar_parts.h"

namespace skimdex::cli {

void Grammar::add_indexing() {
  CLI::App& index = add_command("index", "Index new files, and renew changed ones", &Commands::index, "DATASET",
                                "The dataset's folder or s3:// address, by habit NAME.skx");
  add_scheduler(index);
  index.add_option("INPUT", request_.items, "ROOT files, folders, quoted globs or @list.txt")->type_name("");
  index.add_option("--tree", request_.tree, "The tree of events")->type_name("NAME");
  add_list(
      index, "--tags", request_.index.tags, "GLOB,...",
      "The branches to index. @default is every scalar and array length, and the profile's; !GLOB leaves some out");
  add_list(index, "--define", request_.index.definitions, "NAME=EXPR", "A tag computed from branches");
  add_list(index, "--id", request_.index.ids, "RUN[,LUMI],EVENT", "The columns that name an event");
  add_profile(index, "What describes the experiment's files, or none; by default it is recognised");
  add_list(index, "--label", request_.labels, "NAME=VALUE",
           "A label for these files, such as sample=ttbar; !NAME removes one");
  add_list(index, "--friend", request_.index.friends, "[NAME:]TREE[=FILES]",
           "A tree with the same events; !NAME removes one");
  CLI::Option* dry_run =
      index.add_flag("--dry-run", request_.is_dry_run, "Only list the tags, and estimate their size");
  add_format(index)->needs(dry_run);
  CLI::Option* watch =
      index.add_flag("--watch", request_.watches, "Go on, and index each file once it is closed")->excludes(dry_run);
  index.add_option("--interval", request_.interval_s, "Between two looks")
      ->type_name("SECONDS")
      ->capture_default_str()
      ->check([](const std::string& text) {
        const double seconds = std::strtod(text.c_str(), nullptr);
        return seconds >= 0.01 && seconds <= 86400 ? "" : "it must lie between 0.01 and 86400";
      })
      ->needs(watch);

  SampleOptions& options = request_.sample;
  CLI::App& sample =
      add_command("sample", "Write ROOT files of generated events", &Commands::sample, "FOLDER", "Where to write");
  sample.add_option("--kind", options.kind, "tags, dst, heavy or wide")->capture_default_str();
  add_number(sample, "--events", options.events, "In all files together")->capture_default_str();
  add_number(sample, "--files", options.files, "Files to divide them among")->capture_default_str();
  add_number(sample, "--seed", options.seed, "The same seed gives the same events")->capture_default_str();
  sample.add_option("--compression", options.compression, "zlib, zstd, lzma, lz4 or none")->capture_default_str();
  sample.add_flag("--rntuple", options.rntuple, "Write RNTuples instead of TTrees");
  sample.add_flag("--force", options.force, "Replace existing files");
}

void Grammar::add_rows() {
  CLI::App& count = add_cut(add_reader("count", "Count the events that pass a cut", &Commands::count));
  add_format(count);
  add_by(count);
  CLI::App& select = add_cut(add_reader("select", "List the events that pass a cut", &Commands::select));
  add_columns(select, {"ids", "lumis", "entrylist", "boss-tag"});
  add_output(select, "The file to write, or the folder of tag files");
  add_columns(add_cut(add_reader("duplicates", "List the events that share an id", &Commands::duplicates), false));

  CLI::App& compare = add_reader("compare", "Count the ids that two datasets share, and do not", &Commands::compare);
  compare.add_option("OTHER", request_.second_dataset, "The second dataset")->type_name("")->required();
  CLI::Option* show = compare.add_option("--show", request_.shown, "List the events in both, or in only one")
                          ->type_name("")
                          ->check(CLI::IsMember({"both", "first", "second"}));
  add_columns(add_cut(compare, false), {"ids"})->needs(show);
}

void Grammar::add_skims() {
  CLI::App& skim = add_cut(add_reader("skim", "Copy the events that pass a cut to a ROOT file", &Commands::skim));
  add_skim_output(skim)->required();
  add_list(skim, "--cut", request_.named_cuts, "NAME=CUT",
           "One of several cuts; each goes to NAME.root in the folder -o")
      ->excludes("CUT");
  skim.add_option("--split", request_.split, "Write parts into the folder -o; the same command resumes")
      ->type_name("file|SIZE|LABEL,...")
      ->check(require_value)
      ->excludes("--cut");

  CLI::App& pick = add_reader("pick", "Find events by id; with -o, copy them", &Commands::pick);
  pick.add_option("ID", request_.items, "RUN:LUMI:EVENT, RUN:EVENT, EVENT, or a range such as 1:10-2:max")
      ->type_name("");
  pick.add_option("--list", request_.list, "A file of ids, or - for the standard input")
      ->type_name("FILE")
      ->check(require_value);
  add_columns(pick)->excludes(add_skim_output(pick));
}

void Grammar::add_tallies() {
  add_by(add_tally("cutflow", "Count the events left after each cut in turn", &Commands::cutflow, "In their order"));
  add_tally("overlap", "Count the events that pass each pair of cuts", &Commands::overlap,
            "Cuts, or quoted globs of flags such as 'HLT_Mu*'");
  CLI::App& hist = add_reader("hist", "Draw or save a histogram", &Commands::hist);
  hist.add_option("EXPR", request_.expression, "A branch or an expression")->type_name("")->required();
  add_by(add_weight(add_cut(hist)));
  add_number(hist, "--bins", request_.bins, "By default about 20")->check(require_positive);
  add_list(hist, "--range", request_.range, "LOW,HIGH", "By default it takes in every finite value");
  add_list(hist, "--edges", request_.edges, "A,B,C,...", "For bins of different widths")->excludes("--range", "--bins");
  add_output(hist, "A .root or .svg file to write");
}

void Grammar::add_descriptions() {
  add_format(
      add_cut(add_reader("explain", "Show which terms the index answers, and what must be read", &Commands::explain)));
  CLI::App& info = add_reader("info", "Describe a dataset, or the trees of a ROOT file", &Commands::info);
  info.add_flag("--files", request_.lists_files, "List the files instead of the columns");
  info.add_flag("--versions", request_.lists_versions, "List the versions, for DATASET@N")->excludes("--files");
  info.add_flag("--samples", request_.lists_samples, "List the samples, with their sums of weights")
      ->excludes("--files", "--versions");
  info.add_flag("--sources", request_.lists_sources, "List the files that a skim descends from")
      ->excludes("--files", "--versions", "--samples");
  add_format(info);
  add_action(app_, "profiles", "List the profiles, or print one", &Commands::profiles)
      .add_option("NAME", request_.profile, "The one to print")
      ->type_name("");
}

void Grammar::add_upkeep() {
  CLI::App& check = add_reader("check", "Verify the index, and that its sources are unchanged", &Commands::check);
  check.add_flag("--deep", request_.checks_deeply, "Also read every byte of the sources, and verify it");
  add_format(check);
  CLI::App& trust = add_action(app_, "trust", "Let datasets run a plug-in, or list those that may", &Commands::trust);
  CLI::Option* libraries = trust.add_option("LIBRARY", request_.items, "As `skimdex info` shows it")->type_name("");
  trust.add_flag("--revoke", request_.revokes, "Let it run no more")->needs(libraries);
  add_editor("remove", "Take files out of a dataset", &Commands::remove)
      .add_option("FILE", request_.items, "Paths or quoted globs")
      ->type_name("")
      ->required();
  add_editor("relocate", "Note that files have moved, without indexing them again", &Commands::relocate)
      .add_option("PLACES", request_.items, "The old folder or file, and the new one")
      ->type_name("")
      ->expected(2)
      ->required();
  CLI::App& compact = add_editor("compact", "Merge small segments, and free space", &Commands::compact);
  CLI::Option* prune =
      compact.add_flag("--prune", request_.prunes, "Expire old versions, and delete what only they need");
  add_number(compact, "--keep", request_.versions_kept, "The latest versions that stay")
      ->capture_default_str()
      ->check(require_positive)
      ->needs(prune);
}

void Grammar::add_cache() {
  CLI::App& cache = *app_.add_subcommand("cache", "Warm, show or clear the cache of events")->require_subcommand(1);
  CLI::App& warm =
      add_cut(add_reader("warm", "Fetch the events that pass a cut ahead of time", &Commands::warm_cache, &cache));
  add_list(warm, "--branches", request_.skim.branches, "GLOB,...", "The branches to fetch; by default all");
  warm.add_flag("--pin", request_.pins, "Keep them until the cache is cleared");
  add_format(add_action(cache, "stats", "Show its folder, size and hits", &Commands::show_cache));
  add_action(cache, "clear", "Empty it, pinned events too", &Commands::clear_cache);
}

}  // namespace skimdex::cli
