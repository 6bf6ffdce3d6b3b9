#include "request.h"

#include "base/fail.h"
#include "base/text.h"
#include "output/file_format.h"

namespace skimdex::cli {

IndexOptions index_options(const Request& request) {
  IndexOptions options{request.tree,
                       split_lists(request.index.tags),
                       request.index.definitions,
                       split_lists(request.index.ids),
                       request.profile,
                       {},
                       request.index.friends};
  for (const std::string_view text : request.labels) {
    const std::size_t equals = std::min(text.find('='), text.size());
    const bool is_removal = text.starts_with('!');
    const std::string_view name = trimmed(is_removal ? text.substr(1) : text.substr(0, equals));
    const std::string_view value = is_removal ? "" : trimmed(text.substr(std::min(equals + 1, text.size())));
    if (!is_removal && value.empty())
      fail(ErrorCode::kBadRequest, "--label takes NAME=VALUE, or !NAME to remove one, and not '{}'", text);
    if (!options.labels.emplace(name, value).second) fail(ErrorCode::kBadRequest, "the label {} is given twice", name);
  }
  return options;
}

Cut cut_of(const Request& request, const std::string& text) {
  Cut cut(text);
  if (request.shard) cut.shard = shard_in(*request.shard, "--shard");
  if (request.mask || request.data_mask) cut.mask = read_mask(request.mask ? *request.mask : *request.data_mask);
  cut.masks_only_data = request.masks_only_data || request.data_mask;
  return cut;
}

Format row_format(const Request& request) {
  const auto named = format_by_extension(request.format.empty() ? request.skim.output : "rows." + request.format);
  return named == FileFormat::kCsv         ? Format::kCsv
         : named == FileFormat::kJsonLines ? Format::kJsonLines
                                           : Format::kTable;
}

}  // namespace skimdex::cli
