#include "base/text.h"
#include "grammar_parts.h"
#include "help.h"

namespace skimdex::cli {

std::string to_whole_number(std::string& text) {
  const std::optional<std::uint64_t> whole = count_in(text);
  if (!whole) return text + " is not a whole number from 0 up";
  text = std::to_string(*whole);
  return {};
}

std::string to_bytes(std::string& text) {
  const std::uint64_t bytes = size_in(text).value_or(0);
  if (bytes == 0) return text + " is not a size such as 500M or 20G";
  text = std::to_string(bytes);
  return {};
}

std::string require_value(const std::string& text) { return text.empty() ? "its value is empty" : ""; }

Grammar::Grammar(Request& request, std::string_view first_word, bool has_mask)
    : request_(request), has_mask_(has_mask) {
  app_.set_version_flag("--version", "skimdex " SKIMDEX_VERSION);
  app_.require_subcommand(0, 1);
  // Declaring every option takes longer than a quick command's work, so these get just their own part.
  struct Part {
    void (Grammar::*add)();
    std::vector<std::string_view> quick_commands;
  };
  std::vector<Part> parts{{&Grammar::add_indexing},
                          {&Grammar::add_rows, {"count", "select"}},
                          {&Grammar::add_skims, {"skim", "pick"}},
                          {&Grammar::add_tallies, {"cutflow", "overlap", "hist"}},
                          {&Grammar::add_descriptions},
                          {&Grammar::add_upkeep},
                          {&Grammar::add_cache},
                          {&Grammar::add_server},
                          {&Grammar::add_mount},
                          {&Grammar::add_tokens},
                          {&Grammar::add_pipelines},
                          {&Grammar::add_packs, {"pack"}},
                          {&Grammar::add_logs},
                          {&Grammar::add_seismic},
                          {&Grammar::add_completion}};
  const auto is_needed = [&](const Part& part) { return std::ranges::count(part.quick_commands, first_word) > 0; };
  if (std::ranges::any_of(parts, is_needed)) std::erase_if(parts, std::not_fn(is_needed));
  for (const Part& part : parts) (this->*part.add)();
  add_examples(app_);
}

Action Grammar::parse(int argc, char** argv) {
  // CLI11 takes a word in brackets for a list, but it may be a name or a keyword. No argument has a NUL of its own.
  std::vector<std::string> last_first(std::make_reverse_iterator(argv + argc), std::make_reverse_iterator(argv + 1));
  for (std::string& word : last_first) {
    if ((last_first.back() == "pack" || last_first.back() == "logs") && word.ends_with(']')) word += '\0';
  }
  if (argc > 1 && last_first.back() == "help") {
    last_first.pop_back();
    last_first.insert(last_first.begin(), "--help");
  }
  if (argc > 1 && !last_first.back().starts_with('-') && app_.get_subcommand_no_throw(last_first.back()) == nullptr) {
    std::vector<std::string> names;
    for (const CLI::App* command : app_.get_subcommands(nullptr)) names.push_back(command->get_name());
    fail(ErrorCode::kBadRequest, "there is no command {}{}\nSee `skimdex --help`.", last_first.back(),
         suggest(last_first.back(), names));
  }
  try {
    app_.parse(std::move(last_first));
  } catch (const CLI::Success& done) {
    app_.exit(done);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    std::string command;
    for (const CLI::App* app = &app_; !app->get_subcommands().empty();)
      command += (app = app->get_subcommands()[0])->get_name() + " ";
    std::string_view cause = error.what();
    if (cause.starts_with("skimdex: ")) cause.remove_prefix(cause.find(' ') + 1);
    const bool has_minus = std::any_of(argv, argv + argc, [](std::string_view word) {
      return word.size() > 2 && word[0] == '-' && std::isalpha(static_cast<unsigned char>(word[1])) != 0;
    });
    const bool may_be_cut =
        !request_.cut.empty() && error.get_name() == "ExtrasError" && cause.find(" -") == std::string_view::npos;
    throw Error(ErrorCode::kBadRequest, std::string(cause) +
                                            (has_minus    ? "; put -- before a word that starts with a minus"
                                             : may_be_cut ? "; a cut goes in single quotes"
                                                          : "") +
                                            "\nSee `skimdex " + command + "--help`.");
  }
  for (std::vector<std::string>* words : {&request_.items, &request_.logs.keywords, &request_.logs.regexes}) {
    for (std::string& word : *words) std::erase(word, '\0');
  }
  for (std::string* word :
       {&request_.dataset, &request_.skim.output, &request_.logs.capture, &request_.file_field, &request_.scheduler})
    std::erase(*word, '\0');
  if (chosen_ == nullptr) throw Error(ErrorCode::kBadRequest, "name a command\n" + app_.help());
  return chosen_;
}

void Grammar::add_completion() {
  CLI::App& command = *app_.add_subcommand("completion", "Print a script that completes commands and options");
  command.add_option("SHELL")->required()->check(CLI::IsMember({"bash", "zsh", "fish"}));
  command.callback([this, &command] {
    write_output(completion_script(app_, command["SHELL"]->as<std::string>()));
    throw CLI::Success();
  });
}

Action parse_arguments(int argc, char** argv, Request& request) {
  request.arguments = argv;
  const auto is_mask = [](std::string_view word) { return word == "--mask" || word.starts_with("--mask="); };
  return Grammar(request, argc > 1 ? argv[1] : "", std::any_of(argv, argv + argc, is_mask)).parse(argc, argv);
}

}  // namespace skimdex::cli
