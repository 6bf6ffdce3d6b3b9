#include "parser.h"

#include "base/fail.h"
#include "base/text.h"
#include "help.h"
#include "verbs/verb.h"

namespace skimdex::cli {
namespace {

void declare_completion(CLI::App& program) {
  CLI::App& command = *program.add_subcommand("completion", "Print a script that completes commands and options");
  command.add_option("SHELL")->required()->check(CLI::IsMember({"bash", "zsh", "fish"}));
  command.callback([&] {
    write_output(completion_script(program, command["SHELL"]->as<std::string>()));
    throw CLI::Success();
  });
}

/// Declaring every option takes longer than a quick command's work, so such a command gets only its own part.
void declare_commands(const Command& program, std::string_view first_word) {
  if (verbs::find_verb(first_word) != nullptr) return declare_aggregates(program, first_word);
  if (first_word == "select") return declare_rows(program);
  if (first_word == "skim" || first_word == "pick") return declare_skims(program);
  if (first_word == "pack") return declare_packs(program);
  declare_indexing(program);
  declare_aggregates(program, "");
  for (const auto declare : {declare_rows, declare_skims, declare_descriptions, declare_upkeep, declare_cache,
                             declare_server, declare_pipelines, declare_packs, declare_logs, declare_seismic})
    declare(program);
  declare_completion(program.app());
}

void remove_nuls_from_values(CLI::App& command) {
  const auto restore = [](std::string& word) {
    std::erase(word, '\0');
    return std::string();
  };
  for (CLI::Option* option : command.get_options()) option->transform(CLI::Validator(restore, ""));
  for (CLI::App* inner : command.get_subcommands(nullptr)) remove_nuls_from_values(*inner);
}

/// CLI11 takes a word in brackets for a list, but here it is a comprehension, a file's name or a keyword. So such a
/// word gets a NUL at its end, which no argument has of its own, and each option takes that off again.
void protect_brackets(CLI::App& program, std::vector<std::string>& words) {
  bool has_brackets = false;
  for (std::string& word : words) {
    if (!word.ends_with(']')) continue;
    word += '\0';
    has_brackets = true;
  }
  if (has_brackets) remove_nuls_from_values(program);
}

[[noreturn]] void refuse_line(const CLI::App& program, const CLI::ParseError& error, std::span<char*> words) {
  std::string name;
  const CLI::App* command = &program;
  while (!command->get_subcommands().empty()) name += (command = command->get_subcommands()[0])->get_name() + " ";
  std::string_view cause = error.what();
  if (cause.starts_with("skimdex: ")) cause.remove_prefix(cause.find(' ') + 1);
  const bool has_minus = std::ranges::any_of(words, [](std::string_view word) {
    return word.size() > 2 && word[0] == '-' && std::isalpha(static_cast<unsigned char>(word[1])) != 0;
  });
  const CLI::Option* cut = command->get_option_no_throw("CUT");
  const bool may_be_cut = cut != nullptr && cut->count() > 0 && error.get_name() == "ExtrasError" &&
                          cause.find(" -") == std::string_view::npos;
  fail(ErrorCode::kBadRequest, "{}{}\nSee `skimdex {}--help`.", cause,
       has_minus    ? "; put -- before a word that starts with a minus"
       : may_be_cut ? "; a cut goes in single quotes"
                    : "",
       name);
}

}  // namespace

void parse_arguments(int argc, char** argv, Parsed& parsed) {
  const std::span<char*> words(argv, argc);
  const std::string_view first_word = argc > 1 ? argv[1] : "";
  parsed.common.arguments = argv;
  parsed.has_mask =
      std::ranges::any_of(words, [](std::string_view word) { return word == "--mask" || word.starts_with("--mask="); });

  CLI::App program{"skimdex indexes the events of ROOT files, and then counts, picks and skims them.", "skimdex"};
  program.set_version_flag("--version", "skimdex " SKIMDEX_VERSION);
  program.require_subcommand(0, 1);
  declare_commands({program, parsed}, first_word);
  add_examples(program);

  std::vector<std::string> last_first(words.rbegin(), words.rend() - 1);
  protect_brackets(program, last_first);
  if (first_word == "help") {
    last_first.pop_back();
    last_first.insert(last_first.begin(), "--help");
  }
  if (argc > 1 && !last_first.back().starts_with('-') &&
      program.get_subcommand_no_throw(last_first.back()) == nullptr) {
    std::vector<std::string> names;
    for (const CLI::App* command : program.get_subcommands(nullptr)) names.push_back(command->get_name());
    fail(ErrorCode::kBadRequest, "there is no command {}{}\nSee `skimdex --help`.", last_first.back(),
         suggest(last_first.back(), names));
  }
  try {
    program.parse(std::move(last_first));
  } catch (const CLI::Success& done) {
    program.exit(done);
    parsed.action = nullptr;
    return;
  } catch (const CLI::ParseError& error) {
    refuse_line(program, error, words);
  }
  if (!parsed.action) throw Error(ErrorCode::kBadRequest, "name a command\n" + program.help());
}

}  // namespace skimdex::cli
