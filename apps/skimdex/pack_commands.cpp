// The commands on packs of small files.
#include "base/fail.h"
#include "base/text.h"
#include "setting_options.h"

namespace skimdex::cli {
namespace {

struct PackRequest {
  std::string store;
  /// Paths, or patterns of names.
  std::vector<std::string> names;
};

struct PackAddRequest : PackRequest {
  PackOptions options;
};

struct PackExtractRequest : PackRequest {
  std::string folder;
  bool force = false;
};

Status report_pack(const Session& session, const PackReport& report, std::string_view deed) {
  const Status status = session.report_faults(report.faults);
  session.console.say(fmt::format("{} {} with {}", deed, counted(report.files, "file"), size_text(report.bytes)));
  return status;
}

Status pack_add(const PackAddRequest& request, Session& session) {
  return report_pack(session, add_to_pack(request.store, request.names, request.options, session.run), "packed");
}

Status pack_list(const PackRequest& request, Session& session) {
  const PackListing listing = Pack::open(request.store, session.run).list(request.names, session.run);
  session.console.clear_progress();
  output::RowPrinter printer(session.format, write_output);
  output::print_packed_files(listing.files, printer);
  return session.report_faults(listing.faults);
}

Status pack_cat(const PackCatRequest& request, Session& session) {
  if (!request.records_form.empty()) return print_packed_records(request, session);
  const Pack pack = Pack::open(request.store, session.run);
  for (const std::string& name : request.names) {
    try {
      pack.read(name, [](std::string_view piece) {
        Console::throw_if_interrupted();
        write_output(piece);
      });
    } catch (const Error& error) {
      fail(error.code(), "{}: {}", name, error.what());
    }
  }
  return Status::kDone;
}

Status pack_extract(const PackExtractRequest& request, Session& session) {
  const Pack pack = Pack::open(request.store, session.run);
  return report_pack(session, pack.extract(request.folder, request.names, request.force, session.run), "extracted");
}

Status pack_remove(const PackRequest& request, Session& session) {
  return report_pack(session, remove_from_pack(request.store, request.names, session.run), "removed");
}

Status pack_compact(const PackRequest& request, Session& session) {
  session.console.say("freed " + size_text(compact_pack(request.store, session.run)));
  return Status::kDone;
}

Status pack_check(const PackRequest& request, Session& session) {
  const Status status = report_pack(session, Pack::open(request.store, session.run).check(session.run), "verified");
  return status == Status::kDone ? status : Status::kFailed;
}

Status pack_rebuild(const PackRequest& request, Session& session) {
  return report_pack(session, rebuild_pack(request.store, session.run), "found");
}

/// Returns the command and its request.
template <typename Request>
std::pair<Command, Request&> add_pack_command(const Command& group, const char* name, const char* help,
                                              Status (*run)(const Request&, Session&)) {
  const Command command = group.add_command(name, help);
  Request& request = command.runs(run);
  command.add_argument("STORE", request.store, "The pack's folder, s3:// address or URL")->required();
  return {command, request};
}

}  // namespace

void declare_packs(const Command& program) {
  constexpr const char* kPatternHelp = "Names, folders or quoted globs";
  const Command pack = program.add_group("pack", "Keep many small files in few containers");

  const auto [add, adding] =
      add_pack_command(pack, "add", "Add files and folders; a name that is there is replaced", pack_add);
  add.add_argument("PATH", adding.names, "Their names start with its last part")->required();
  add.add_size("--container-size", adding.options.container_bytes, "At first 64M; the store remembers it");
  add.add_flag("--remove-source", adding.options.remove_sources, "Delete each original once its copy is verified");

  const auto [list, listing] = add_pack_command(pack, "ls", "List the files", pack_list);
  list.add_argument("PATTERN", listing.names, kPatternHelp);
  list.add_format();

  const auto [cat, printing] = add_pack_command(pack, "cat", "Print files", pack_cat);
  cat.add_argument("NAME", printing.names, "As `ls` gives it; with --as, also folders and quoted globs")->required();
  CLI::Option* form = cat.add_text("--as", printing.records_form, "", "Print the records of CSV and JSON files as one")
                          ->check(CLI::IsMember({"jsonl", "xml"}));
  cat.add_text("--file-field", printing.file_field, "FIELD", "Give each record a field with its file's name")
      ->needs(form);
  for (const SettingOption& option : kTableOptions) add_setting(cat, option, printing.settings)->needs(form);

  const auto [extract, extracting] = add_pack_command(pack, "extract", "Write the files into a folder", pack_extract);
  extract.add_argument("FOLDER", extracting.folder, "Where to")->required()->check(require_value);
  extract.add_argument("PATTERN", extracting.names, kPatternHelp);
  extract.add_flag("--force", extracting.force, "Replace files that exist");

  const auto [remove, removing] = add_pack_command(pack, "rm", "Remove files", pack_remove);
  remove.add_argument("PATTERN", removing.names, kPatternHelp)->required();
  add_pack_command(pack, "compact", "Free the space of replaced and removed files", pack_compact);
  add_pack_command(pack, "check", "Verify every file, and the look-up", pack_check);
  add_pack_command(pack, "rebuild", "Make the look-up anew from the containers", pack_rebuild);
}

}  // namespace skimdex::cli
