#include "help.h"

#include <fmt/ranges.h>

#include "verbs/verb.h"

namespace skimdex::cli {
namespace {

/// A command shows all examples that start with its name. The table of verbs has more.
constexpr auto kExamples = std::to_array<std::string_view>({
    "index d.skx 'data/*.root' --tags '@default,Muon_pt'",
    "sample more --kind dst --events 100000 --files 4",
    "select d.skx 'MET_pt > 200' --columns run,event,MET_pt --format csv",
    "duplicates d.skx",
    "compare d.skx old.skx --show first",
    "skim d.skx 'nMuon >= 2' --branches 'Muon_*' -o dimuon.root",
    "pick d.skx 1:1:17 1:1:42 -o two.root",
    "info d.skx --files",
    "profiles cms-nanoaod",
    "check d.skx --deep",
    "trust",
    "remove d.skx data/wide_0001.root",
    "relocate d.skx data moved",
    "compact d.skx --prune --keep 3",
    "cache warm d.skx 'nMuon >= 2' --pin",
    "cache stats",
    "cache clear",
    "serve . --tokens tokens.txt",
    "mount http://127.0.0.1:8642/d folder",
    "token add tokens.txt bob",
    "token remove tokens.txt alice",
    "token ls tokens.txt",
    "run pipeline.yaml",
    "rules run rules.yaml events.jsonl --dry-run",
    "rules check rules.yaml",
    "pack add store jobs",
    "pack ls store 'jobs/*.log'",
    "pack cat store jobs/7.log",
    "pack extract store copy jobs",
    "pack rm store jobs/7.log",
    "pack compact store",
    "pack check store",
    "pack rebuild store",
    "logs count jobs -k ERROR -e 'time ?out' --by file",
    "seismic detect mine.raw --channels 12 --rate 5e4 --sta 0.01 --lta 0.1 -o tremors.root",
    "seismic tdoa mine.raw --channels 12 --rate 5e4 --max-lag 0.05 --start 0.25 --length 0.1",
    "seismic locate lags.csv --sensors sensors.csv --velocity 5500",
    "seismic velocity lags.csv --sensors sensors.csv --grid 50 -o model.csv",
    "completion bash > skimdex.bash",
});

class HelpLayout final : public CLI::Formatter {
 public:
  /// An example must stay one line, for pasting.
  HelpLayout() { enable_footer_formatting(false); }

  /// Shows only the form of the option's value. An error tells what the option needs or excludes.
  std::string make_option_opts(const CLI::Option* option) const override {
    if (option->get_expected_max() == 0) return {};
    std::string form = option->get_type_name();
    if (const std::size_t choices = form.find(":{"); choices != std::string::npos) form.erase(0, choices + 1);
    if (option->get_positional() && !form.starts_with('{')) return {};
    return " " + form + (option->get_default_str().empty() ? "" : " [" + option->get_default_str() + "]");
  }
};

/// Calls `visitor` with each command and the words that name it, each of which has a blank after it.
template <typename App, typename Visitor>
void for_each_command(App& command, const std::string& words, const Visitor& visitor) {
  visitor(command, words);
  for (App* inner : command.get_subcommands([](const CLI::App*) { return true; }))
    for_each_command(*inner, words + inner->get_name() + " ", visitor);
}

/// Returns the values that the option takes, with blanks between them, or nothing if it takes any.
std::string choices_of(const CLI::Option& option) {
  const std::string form = option.get_type_name();
  const std::size_t start = form.find(":{");
  if (start == std::string::npos) return {};
  std::string choices = form.substr(start + 2, form.find('}') - start - 2);
  std::ranges::replace(choices, ',', ' ');
  return choices;
}

std::string examples_for(const std::string& words) {
  std::string text = "EXAMPLES:\n";
  std::vector<std::string_view> examples(kExamples.begin(), kExamples.end());
  std::ranges::transform(verbs::aggregate_verbs(), std::inserter(examples, examples.begin() + 1),
                         &verbs::Verb::example);
  for (const std::string_view example : examples) {
    const bool is_main = example.starts_with("index ") || example.starts_with("count ") || example.starts_with("skim ");
    if (words.empty() ? is_main : (std::string(example) + " ").starts_with(words))
      text += fmt::format("  skimdex {}\n", example);
  }
  return text + "\nExit status: 0 done, 1 failed, 2 wrong request, 3 done in part.";
}

constexpr const char* kBashScript = R"sh(_skimdex() {{
  local command offers typed=${{COMP_WORDS[COMP_CWORD]}}
  for command in "${{COMP_WORDS[1]}} ${{COMP_WORDS[2]}} " "${{COMP_WORDS[1]}} " ""; do
    [[ $COMP_CWORD -gt $(wc -w <<<"$command") ]] || continue
    case $command in
{}      *) continue ;;
    esac
    break
  done
  case $command${{COMP_WORDS[COMP_CWORD - 1]}} in
{}  esac
  COMPREPLY=()
  [[ $offers == -* && $typed != -* ]] || COMPREPLY=($(compgen -W "$offers" -- "$typed"))
}}
complete -o default -F _skimdex skimdex
)sh";

}  // namespace

void add_examples(CLI::App& program) {
  const auto layout = std::make_shared<HelpLayout>();
  for_each_command(program, "", [&](CLI::App& command, const std::string& words) {
    command.formatter(layout)->footer([words] { return examples_for(words); });
  });
}

std::string completion_script(const CLI::App& program, const std::string& shell) {
  std::string cases;
  std::string value_cases;
  std::string fish;
  for_each_command(program, "", [&](const CLI::App& command, const std::string& words) {
    std::vector<std::string> offers;
    for (const CLI::App* inner : command.get_subcommands(nullptr)) offers.push_back(inner->get_name());
    const std::string start = fmt::format(
        R"sh(complete -c skimdex -n 'string match -q -- "{}{}" (string join " " -- (commandline -opc)[2..] "" "")')sh",
        words.empty() ? " " : words + (offers.empty() ? "" : " "), offers.empty() ? "*" : "");
    if (!offers.empty()) fish += fmt::format("{} -f -a '{}'\n", start, fmt::join(offers, " "));
    for (const CLI::Option* option : command.get_options()) {
      const std::string choices = choices_of(*option);
      const std::string in_fish = choices.empty() ? "" : fmt::format(" -x -a '{}'", choices);
      if (option->get_positional() && !choices.empty()) {
        offers.insert(offers.begin(), choices);
        fish += start + in_fish + "\n";
      }
      for (const std::string& name : option->get_lnames()) {
        offers.push_back("--" + name);
        fish += fmt::format("{} -l {}{}\n", start, name, in_fish);
        if (!choices.empty()) value_cases += fmt::format("    '{}--{}') offers='{}' ;;\n", words, name, choices);
      }
    }
    cases += fmt::format("      '{}') offers='{}' ;;\n", words, fmt::join(offers, " "));
  });
  if (shell == "fish") return fish;
  return (shell == "zsh" ? "autoload -U compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit\n"
                         : "") +
         fmt::format(kBashScript, cases, value_cases);
}

}  // namespace skimdex::cli
