#include "query/stripe_reader.h"

#include "base/ranges.h"
#include "base/report.h"
#include "column_cache/keys.h"
#include "query/file_filter.h"
#include "tag_index/plan.h"
#include "tasks/parallel.h"

namespace skimdex::query {
namespace {

/// A longer task reads fewer baskets twice, and a shorter one shares the work out more evenly.
constexpr std::size_t kMaxStripesInTask = 16;
constexpr std::size_t kStripeTasksForEachWorker = 2;
/// Filling this many entries of one column takes a small part of the time that ROOT needs to start.
constexpr std::uint64_t kFewEntries = 1 << 19;

bool have_same_names(std::span<const column_cache::Tag> a, std::span<const column_cache::Tag> b) {
  return std::ranges::equal(a, b, {}, &column_cache::Tag::name, &column_cache::Tag::name);
}

}  // namespace

const std::optional<StripeReader::Tags>& StripeReader::tags_in(std::uint32_t schema) {
  const auto [place, is_new] = by_schema_.try_emplace(schema);
  if (is_new) {
    place->second = column_cache::tags_for(inputs_of_(schema), [&](const std::string& name) {
      return tag_index::form_in(snapshot_.manifest().schemas[schema], name, snapshot_);
    });
  }
  return place->second;
}

std::vector<StripeReader::File> StripeReader::files_of(std::span<StripeEvents> wave) {
  std::vector<File> files;
  for (StripeEvents& events : wave) {
    if (events.columns || !tag_index::has_bits(events.mask)) continue;
    if (files.empty() || files.back().record != events.file)
      files.push_back({events.file, events.file_number, &tags_in(events.extent->schema)});
    std::vector<Stripe>& stripes = files.back().stripes;
    if (stripes.empty() || stripes.back().use.stripe != events.entries) stripes.push_back({{}, {events.entries}});
    stripes.back().parts.push_back(&events);
    events.add_to(stripes.back().use);
  }
  if (!is_on()) return files;
  const auto look = [&](std::size_t i) {
    File& file = files[i];
    if (!*file.tags) return;
    if (auto key = column_cache::file_key(file.record->source, file.record->tree->path, file.record->additions)) {
      file.cached.emplace(*cache_, std::move(*key),
                          EntryRange{file.stripes.front().use.stripe.begin, file.stripes.back().use.stripe.end});
    }
  };
  const auto address_of = [&](std::size_t i) -> const std::string& { return files[i].record->source.address; };
  tasks::for_each_source(files.size(), address_of, workers_.run_options(), look);
  return files;
}

void StripeReader::open_complete(std::span<File> files) {
  struct Complete {
    File* file;
    Stripe* stripe;
    std::vector<SharedBytes> columns;
    column_cache::OpenStripe opened;
  };
  std::vector<Complete> all;
  for (File& file : files) {
    for (Stripe& stripe : file.stripes) {
      const std::uint64_t first = stripe.use.stripe.begin;
      if (file.cached && !stripe.parts[0]->columns && file.cached->missing(**file.tags, first).empty())
        all.push_back({&file, &stripe, file.cached->columns(**file.tags, first)});
    }
  }
  tasks::parallel_for_each(all.size(), workers_.run_options(), [&](std::size_t i) {
    all[i].opened = column_cache::open_stripe(all[i].columns, **all[i].file->tags);
  });
  for (const auto& [file, stripe, columns, opened] : all) {
    file->cached->reject(opened, **file->tags, stripe->use.stripe.begin);
    for (StripeEvents* part : stripe->parts) part->columns = opened.segment;
  }
}

StripeReader::Tags StripeReader::to_fill(File& file, const Stripe& stripe) {
  if (!file.cached || stripe.parts[0]->columns) return {};
  Tags missing = file.cached->missing(**file.tags, stripe.use.stripe.begin);
  if (missing.empty()) return {};
  using column_cache::ReadCost;
  const bool is_by_entry = !file.record->additions.plugins.empty() || are_events_cached(file, stripe);
  return file.cached->pays_to_fill(missing, stripe.use, is_by_entry ? ReadCost::kEntries : ReadCost::kBaskets) ? missing
                                                                                                               : Tags();
}

bool StripeReader::are_events_cached(File& file, const Stripe& stripe) {
  if (!file.cached_events)
    file.cached_events = cache_->cached_entries(events_key(*file.record), {0, file.record->entries()});
  if (file.cached_events->empty()) return false;
  EntryRanges wanted;
  for (const StripeEvents* part : stripe.parts)
    part->for_each([&](const Matches& matches) { matches.add_entries(wanted); });
  return difference(wanted, *file.cached_events).empty();
}

void StripeReader::submit(File& file, Tags tags, EntryRanges stripes, tasks::TaskQueue& queue) {
  std::optional<column_cache::DraftPlace> drafts = column_cache::DraftPlace::in(*cache_);
  if (!drafts) return;
  const tag_index::FileRecord& record = *file.record;
  const tasks::StripeTask task{
      record.source, record.tree->path, record.additions, stripes, column_cache::inputs_of(tags), std::move(*drafts)};
  const auto on_reply = [this, &file, tags = std::move(tags), stripes = std::move(stripes)](tasks::Reply&& reply) {
    const auto& [written, bytes_read] = std::get<tasks::StripeReply>(reply);
    has_read_ = true;
    bytes_read_ += bytes_read;
    if (!written.write_failure.empty()) return cache_->give_up(written.write_failure);
    file.cached->add(tags, stripes, written.slices);
    report_progress(workers_.run_options(), "reading", file.number, snapshot_.manifest().file_numbers);
  };
  queue.submit(task, record.source.address, on_reply, [](std::uint64_t, const std::string&) {});
}

void StripeReader::provide_cached(std::span<StripeEvents> wave) {
  std::vector<File> files = files_of(wave);
  open_complete(files);
  for (File& file : files) {
    for (const Stripe& stripe : file.stripes) {
      if (stripe.parts[0]->columns) file.cached->note_use(**file.tags, stripe.use);
    }
  }
}

void StripeReader::provide(std::span<StripeEvents> wave,
                           const std::function<bool(const tag_index::FileRecord&)>& is_answered) {
  std::vector<File> files = files_of(wave);
  open_complete(files);
  fill(files, is_answered);
}

void StripeReader::provide_for_rows(std::span<StripeEvents> wave) {
  std::vector<File> files = files_of(wave);
  open_complete(files);
  std::vector<column_cache::StripeUse*> thin;
  std::uint64_t thin_entries = 0;
  for (File& file : files) {
    for (Stripe& stripe : file.stripes) {
      const EntryRange entries = stripe.use.stripe;
      if (!file.cached || 2 * stripe.use.entries >= entries.end - entries.begin) continue;
      thin.push_back(&stripe.use);
      thin_entries += (entries.end - entries.begin) * file.cached->missing(**file.tags, entries.begin).size();
    }
  }
  // With no entries, only the earlier uses of its granules can make a stripe pay.
  if (thin_entries > kFewEntries) {
    for (column_cache::StripeUse* use : thin) use->entries = 0;
  }
  fill(files, {});
}

void StripeReader::fill(std::span<File> files, const std::function<bool(const tag_index::FileRecord&)>& is_answered) {
  struct Filling {
    File* file;
    Tags tags;
    EntryRange stripe;
  };
  std::vector<Filling> fillings;
  const auto is_provided = [](const Stripe& stripe) { return stripe.parts[0]->columns != nullptr; };
  for (File& file : files) {
    if (!file.cached || (is_answered && std::ranges::none_of(file.stripes, is_provided) && is_answered(*file.record)))
      continue;
    for (const Stripe& stripe : file.stripes) {
      if (Tags tags = to_fill(file, stripe); !tags.empty())
        fillings.push_back({&file, std::move(tags), stripe.use.stripe});
    }
    for (const Stripe& stripe : file.stripes) file.cached->note_use(**file.tags, stripe.use);
  }
  if (fillings.empty()) return;

  const std::size_t stripes_in_task =
      std::min(kMaxStripesInTask, (fillings.size() - 1) / (kStripeTasksForEachWorker * workers_.capacity()) + 1);
  tasks::TaskQueue queue(workers_);
  for (auto next = fillings.begin(); next != fillings.end();) {
    const Filling& first = *next;
    EntryRanges stripes;
    for (; next != fillings.end() && stripes.size() < stripes_in_task && next->file == first.file &&
           have_same_names(next->tags, first.tags);
         ++next)
      stripes.push_back(next->stripe);
    submit(*first.file, first.tags, std::move(stripes), queue);
  }
  queue.finish();
  open_complete(files);
  // The later steps of this command may need the same columns.
  cache_->flush();
  if (files.back().number + 1 == snapshot_.manifest().file_numbers)
    report_progress(workers_.run_options(), "reading", files.back().number + 1, files.back().number + 1);
}

void StripeReader::foresee(std::span<StripeEvents> wave, Forecast& forecast) {
  for (File& file : files_of(wave)) {
    const std::vector<tag_index::Input> inputs = inputs_of_(file.stripes[0].parts[0]->extent->schema);
    for (const Stripe& stripe : file.stripes) {
      const bool is_cached = file.cached && file.cached->missing(**file.tags, stripe.use.stripe.begin).empty();
      const Tags filled = is_cached ? Tags() : to_fill(file, stripe);
      for (const tag_index::Input& input : inputs) {
        const bool is_read =
            !is_cached && (filled.empty() || std::ranges::count(filled, input, &column_cache::Tag::input) > 0);
        (is_read ? forecast.branches_read : forecast.branches_cached).insert(input.name);
      }
      is_cached ? void(forecast.cached_events += stripe.use.entries) : void(forecast.files_read.insert(file.number));
    }
  }
}

}  // namespace skimdex::query
