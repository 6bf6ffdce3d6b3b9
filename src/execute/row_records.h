// Batches of listed events on their way from a server to a client.
#pragma once

#include "execute/plan.h"

namespace skimdex::execute {

EncodedMatches encode_matches(const query::Matches& matches);
/// Returns the rows of `matches`, counted from the start of their block. Throws `code` unless the snapshot has them.
expr::Positions decode_rows(const tag_index::Snapshot& snapshot, const EncodedMatches& matches, ErrorCode code);

struct EncodedBatch {
  /// A Value that owns its texts. A single text stands for all rows.
  struct Column {
    std::variant<expr::Flags, expr::Integers, expr::Wides, expr::Reals, std::vector<std::string>> data;
    expr::Flags states;
    std::optional<expr::Positions> offsets;
    bool is_absent = false;
    SKIMDEX_FIELDS(data, states, offsets, is_absent)
  };

  std::uint32_t size = 0;
  std::vector<Column> columns;
  /// As in Rows::Data.
  expr::Flags are_floats;
  /// Present if the listing has places.
  std::optional<EncodedMatches> places;
  SKIMDEX_FIELDS(size, columns, are_floats, places)
};

/// Encodes the rows from `first` on, without their places. Adds about the size of the result to `bytes`.
EncodedBatch encode_batch(const Rows::Data& rows, std::size_t first, std::size_t& bytes);

/// Decodes the batches of one listing, in their order.
class BatchDecoder {
 public:
  BatchDecoder(const tag_index::Snapshot& snapshot, bool has_places)
      : snapshot_(snapshot), has_places_(has_places), files_(snapshot) {}

  /// Moves the numbers out of `batch`. Throws if its parts do not fit together.
  void decode(const std::vector<std::string>& names, EncodedBatch& batch, const query::BatchVisitor& visitor);

 private:
  const tag_index::Snapshot& snapshot_;
  bool has_places_;
  query::FileSplitter files_;
};

}  // namespace skimdex::execute
