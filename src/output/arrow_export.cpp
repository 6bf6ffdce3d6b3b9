#include "output/arrow_export.h"

#include <array>
#include <memory>

#include "base/text.h"

namespace skimdex::output {
namespace {

/// What an ArrowSchema or an ArrowArray points into. It releases the children that the receiver has not moved away.
template <typename Node>
struct Owned {
  Owned() = default;
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() {
    for (Node& child : children) {
      if (child.release != nullptr) child.release(&child);
    }
  }

  /// Makes `node` own this object.
  static void attach(std::unique_ptr<Owned> owned, Node& node) {
    for (Node& child : owned->children) owned->child_pointers.push_back(&child);
    node.n_children = static_cast<std::int64_t>(owned->children.size());
    node.children = owned->child_pointers.data();
    node.private_data = owned.release();
    node.release = [](Node* self) {
      delete static_cast<Owned*>(self->private_data);
      self->release = nullptr;
    };
  }

  std::vector<Node> children;
  std::vector<Node*> child_pointers;
  std::array<Buffer<char>, 3> buffers;
  std::array<const void*, 3> buffer_pointers{};
};

const char* keep_text(std::string_view text, Buffer<char>& buffer) {
  buffer.append(text);
  buffer.push_back('\0');
  return buffer.data();
}

/// Describes what lies `depth` levels inside of a column.
void describe(const ColumnForm& form, std::uint32_t depth, ArrowSchema& schema) {
  // These are in the order of the enum Type.
  constexpr std::array kFormats{"b", "c", "C", "s", "S", "i", "I", "l", "L", "f", "g", "u"};
  auto owned = std::make_unique<Owned<ArrowSchema>>();
  if (depth < form.depth) describe(form, depth + 1, owned->children.emplace_back());
  schema = {.format = depth < form.depth ? "+l" : kFormats.at(static_cast<std::size_t>(form.type)),
            .name = keep_text(depth == 0 ? form.name : "item", owned->buffers[0]),
            .flags = ARROW_FLAG_NULLABLE};
  Owned<ArrowSchema>::attach(std::move(owned), schema);
}

/// Returns a bit for each flag, which is set where the flag equals `wanted`.
template <typename Flag>
Buffer<char> bits_where(const Buffer<Flag>& flags, Flag wanted) {
  Buffer<char> bits(flags.size() / 8 + 1, 0);
  for (std::size_t i = 0; i < flags.size(); ++i)
    bits[i / 8] = static_cast<char>(bits[i / 8] | (flags[i] == wanted ? 1 : 0) << (i % 8));
  return bits;
}

Buffer<char> offsets_of(const ColumnForm& form, const Buffer<std::uint32_t>& lengths) {
  Buffer<char> bytes((lengths.size() + 1) * sizeof(std::int32_t));
  auto* offsets = reinterpret_cast<std::int32_t*>(bytes.data());
  std::uint64_t end = 0;
  offsets[0] = 0;
  for (std::size_t i = 0; i < lengths.size(); ++i) offsets[i + 1] = static_cast<std::int32_t>(end += lengths[i]);
  if (end > INT32_MAX) fail(ErrorCode::kUnsupported, "a few events have more than 2^31 values of {}", form.name);
  return bytes;
}

void require_utf8(const ColumnForm& form, const NestedValues& column) {
  if (std::ranges::all_of(column.bytes, [](unsigned char c) { return c < 0x80; })) return;
  Cursor in(bytes_of(column.bytes));
  if (std::ranges::all_of(column.lengths.back(), [&](std::uint32_t size) { return is_utf8(in.take(size)); })) return;
  fail(ErrorCode::kUnsupported, "the column {} has a text that is not UTF-8, which Arrow and Parquet need", form.name);
}

void fill(const ColumnForm& form, std::uint32_t depth, NestedValues& column, ArrowArray& array) {
  auto owned = std::make_unique<Owned<ArrowArray>>();
  const Buffer<std::uint8_t>& missing = column.missing[depth];
  const bool has_offsets = depth < form.levels();
  array = {.length = static_cast<std::int64_t>(has_offsets ? column.lengths[depth].size()
                                                           : column.bytes.size() / form.value_bytes()),
           .null_count = std::ranges::count(missing, 1),
           .n_buffers = 1};
  if (!missing.empty()) owned->buffers[0] = bits_where<std::uint8_t>(missing, 0);
  if (has_offsets) owned->buffers[array.n_buffers++] = offsets_of(form, column.lengths[depth]);
  if (depth < form.depth) {
    fill(form, depth + 1, column, owned->children.emplace_back());
  } else {
    if (form.type == Type::kText) require_utf8(form, column);
    column.bytes.reserve(1);
    owned->buffers[array.n_buffers++] =
        form.type == Type::kBool ? bits_where<char>(column.bytes, 1) : std::move(column.bytes);
  }
  std::ranges::transform(owned->buffers, owned->buffer_pointers.begin(), [](const auto& each) { return each.data(); });
  array.buffers = owned->buffer_pointers.data();
  Owned<ArrowArray>::attach(std::move(owned), array);
}

}  // namespace

void export_schema(std::span<const ColumnForm> forms, const Metadata& metadata, ArrowSchema& schema) {
  auto owned = std::make_unique<Owned<ArrowSchema>>();
  for (const ColumnForm& form : forms) describe(form, 0, owned->children.emplace_back());
  Buffer<char>& encoded = owned->buffers[0];
  const auto add_size = [&](std::size_t size) {
    encoded.append(bytes_of(std::array{static_cast<std::int32_t>(size)}));
  };
  add_size(metadata.size());
  for (const auto& [key, value] : metadata) {
    for (const std::string& text : {key, value}) {
      add_size(text.size());
      encoded.append(text);
    }
  }
  schema = {.format = "+s", .name = "", .metadata = metadata.empty() ? nullptr : encoded.data()};
  Owned<ArrowSchema>::attach(std::move(owned), schema);
}

void export_batch(std::span<const ColumnForm> forms, TypedBatch batch, ArrowArray& array) {
  auto owned = std::make_unique<Owned<ArrowArray>>();
  for (std::size_t i = 0; i < forms.size(); ++i) fill(forms[i], 0, batch.columns[i], owned->children.emplace_back());
  array = {.length = static_cast<std::int64_t>(batch.rows), .n_buffers = 1, .buffers = owned->buffer_pointers.data()};
  Owned<ArrowArray>::attach(std::move(owned), array);
}

}  // namespace skimdex::output
