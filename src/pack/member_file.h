// Reading parts of a packed file.
#pragma once

#include "net/address.h"
#include "net/remote_file.h"
#include "pack/state.h"

namespace skimdex {

/// Its stamp goes by its size and checksum, so compaction leaves that alone. Its checksum is verified at the first read
/// if that is cheap, and else at the end of reads that go through it in order. Throws FileMissing.
std::unique_ptr<RemoteFile> open_member_file(std::shared_ptr<Pack::State> pack, std::string name);

/// Refuses a served pack: a dataset may name any host, and that must not get the user's token.
void require_indexable(const PackedAddress& place);

/// By its address, in the latest state of its pack.
std::unique_ptr<RemoteFile> open_packed_file(const std::string& address);

}  // namespace skimdex
