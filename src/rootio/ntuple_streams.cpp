#include "rootio/ntuple_streams.h"

#include "rootio/number_format.h"

namespace skimdex::rootio {
namespace {

using ColumnType = ROOT::ENTupleColumnType;

NtupleStream stream_of(const ROOT::RFieldDescriptor& field, const ROOT::RColumnDescriptor& column) {
  NtupleStream stream{field.GetId(), column.GetIndex(), NtupleStream::Role::kLengths, Type::kUInt32};
  switch (column.GetType()) {
    case ColumnType::kIndex32:
    case ColumnType::kIndex64:
    case ColumnType::kSplitIndex32:
    case ColumnType::kSplitIndex64: return stream;
    case ColumnType::kSwitch: stream.role = NtupleStream::Role::kTags; return stream;
    case ColumnType::kBit: stream.type = Type::kBool; break;
    case ColumnType::kByte: stream.type = Type::kUInt8; break;
    case ColumnType::kChar: stream.type = Type::kInt8; break;
    default: {
      const std::optional<NumberFormat> number = NumberFormat::of_name(field.GetTypeName());
      stream.type = number ? number->type : Type::kOpaque;
    }
  }
  stream.role = NtupleStream::Role::kValues;
  return stream;
}

void add_streams(const ROOT::RNTupleDescriptor& ntuple, const ROOT::RFieldDescriptor& parent,
                 std::vector<NtupleStream>& streams) {
  for (const ROOT::RFieldDescriptor& field : ntuple.GetFieldIterable(parent)) {
    if (field.IsProjectedField()) continue;
    // The columns of further representations follow those of the first.
    for (std::uint32_t index = 0; index < field.GetColumnCardinality(); ++index)
      streams.push_back(stream_of(field, ntuple.GetColumnDescriptor(field.GetLogicalColumnIds().at(index))));
    add_streams(ntuple, field, streams);
  }
}

}  // namespace

std::vector<NtupleStream> streams_of(const ROOT::RNTupleDescriptor& ntuple) {
  std::vector<NtupleStream> streams;
  add_streams(ntuple, ntuple.GetFieldZero(), streams);
  return streams;
}

std::unique_ptr<ROOT::Internal::RColumnElementBase> codec_of(const NtupleStream& stream,
                                                             const ROOT::RColumnDescriptor& column) {
  using Codec = ROOT::Internal::RColumnElementBase;
  const ColumnType type = column.GetType();
  if (stream.role != NtupleStream::Role::kValues || type == ColumnType::kBit || type == ColumnType::kByte ||
      type == ColumnType::kChar)
    return Codec::Generate<void>(type);
  if (stream.type == Type::kOpaque) fail(ErrorCode::kUnsupported, "it has numbers of an unknown type");
  std::unique_ptr<Codec> codec = visit_number(stream.type, [&]<typename T>(T) { return Codec::Generate<T>(type); });
  codec->SetBitsOnStorage(column.GetBitsOnStorage());
  if (const auto range = column.GetValueRange()) codec->SetValueRange(range->fMin, range->fMax);
  return codec;
}

void pack_elements(const ROOT::Internal::RColumnElementBase& codec, const char* elements, std::size_t count,
                   char* page) {
  codec.IsMappable() ? void(std::copy_n(elements, count * codec.GetSize(), page)) : codec.Pack(page, elements, count);
}

void unpack_elements(const ROOT::Internal::RColumnElementBase& codec, const char* page, std::size_t count,
                     char* elements) {
  codec.IsMappable() ? void(std::copy_n(page, count * codec.GetSize(), elements)) : codec.Unpack(elements, page, count);
}

}  // namespace skimdex::rootio
