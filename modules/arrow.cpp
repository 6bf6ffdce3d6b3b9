// Writes Parquet and Arrow files.
#include <arrow/c/bridge.h>
#include <arrow/io/file.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>
#include <arrow/util/compression.h>
#include <arrow/util/thread_pool.h>
#include <parquet/arrow/writer.h>

#include "output/arrow_module.h"

namespace skimdex::output {
namespace {

/// A row group waits in memory, compressed, until it is complete.
constexpr std::int64_t kRowGroupBytes = 256 << 20;

arrow::Compression::type codec_of(const Compression& compression) {
  if (compression.algorithm == "zlib") return arrow::Compression::GZIP;
  if (compression.algorithm == "lz4") return arrow::Compression::LZ4;
  return compression.algorithm == "zstd" ? arrow::Compression::ZSTD : arrow::Compression::UNCOMPRESSED;
}

std::shared_ptr<parquet::WriterProperties> parquet_properties(const arrow::Schema& schema,
                                                              const Compression& compression) {
  parquet::WriterProperties::Builder builder;
  builder.compression(codec_of(compression));
  if (compression.level) builder.compression_level(*compression.level);
  builder.enable_page_checksum();
  for (const auto& field : schema.fields()) {
    std::string path = field->name();
    const arrow::DataType* type = field->type().get();
    for (; type->id() == arrow::Type::LIST; type = type->field(0)->type().get()) path += ".list.element";
    // Measured reals hardly repeat, and compress best with their bytes of equal rank side by side.
    if (arrow::is_floating(type->id()))
      builder.disable_dictionary(path)->encoding(path, parquet::Encoding::BYTE_STREAM_SPLIT);
  }
  return builder.build();
}

arrow::Status write_parquet(arrow::RecordBatchReader& batches, const ArrowFileOptions& options,
                            std::shared_ptr<arrow::io::OutputStream> file) {
  ARROW_ASSIGN_OR_RAISE(const auto pool, arrow::internal::ThreadPool::Make(options.threads));
  parquet::ArrowWriterProperties::Builder conversion;
  conversion.store_schema()->set_use_threads(options.threads > 1)->set_executor(pool.get());
  ARROW_ASSIGN_OR_RAISE(const auto writer,
                        parquet::arrow::FileWriter::Open(
                            *batches.schema(), arrow::default_memory_pool(), std::move(file),
                            parquet_properties(*batches.schema(), options.compression.value_or(Compression{"zstd"})),
                            conversion.build()));
  std::int64_t group_bytes = 0;
  for (const auto& next : batches) {
    ARROW_RETURN_NOT_OK(next);
    if (group_bytes >= kRowGroupBytes) {
      ARROW_RETURN_NOT_OK(writer->NewBufferedRowGroup());
      group_bytes = 0;
    }
    ARROW_RETURN_NOT_OK(writer->WriteRecordBatch(**next));
    group_bytes += arrow::util::TotalBufferSize(**next);
  }
  return writer->Close();
}

arrow::Status write_ipc(arrow::RecordBatchReader& batches, const ArrowFileOptions& options,
                        std::shared_ptr<arrow::io::OutputStream> file) {
  auto settings = arrow::ipc::IpcWriteOptions::Defaults();
  settings.use_threads = false;
  if (const std::optional<Compression>& own = options.compression; own && own->algorithm != "none") {
    const auto codec = own->algorithm == "lz4" ? arrow::Compression::LZ4_FRAME : codec_of(*own);
    ARROW_ASSIGN_OR_RAISE(settings.codec, arrow::util::Codec::Create(
                                              codec, own->level.value_or(arrow::util::kUseDefaultCompressionLevel)));
  }
  ARROW_ASSIGN_OR_RAISE(const auto writer, arrow::ipc::MakeFileWriter(std::move(file), batches.schema(), settings));
  for (const auto& next : batches) {
    ARROW_RETURN_NOT_OK(next);
    ARROW_RETURN_NOT_OK(writer->WriteRecordBatch(**next));
  }
  return writer->Close();
}

arrow::Status write(ArrowArrayStream& stream, const ArrowFileOptions& options) {
  ARROW_ASSIGN_OR_RAISE(const auto batches, arrow::ImportRecordBatchReader(&stream));
  ARROW_ASSIGN_OR_RAISE(const auto file, arrow::io::FileOutputStream::Open(options.path));
  ARROW_RETURN_NOT_OK(options.is_parquet ? write_parquet(*batches, options, file) : write_ipc(*batches, options, file));
  return file->Close();
}

}  // namespace
}  // namespace skimdex::output

void skimdex_write_arrow_file(ArrowArrayStream& stream, const skimdex::output::ArrowFileOptions& options,
                              std::string& error) {
  try {
    if (const arrow::Status status = skimdex::output::write(stream, options); !status.ok()) error = status.ToString();
  } catch (const std::exception& thrown) {
    error = thrown.what();
  }
}
