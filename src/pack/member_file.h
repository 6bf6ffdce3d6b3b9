// Random access to one file in a pack.
#pragma once

#include "net/address.h"
#include "net/remote_file.h"
#include "pack/state.h"

namespace skimdex::pack {

/// Opens a packed file, or throws FileMissing. Its stamp is its size and CRC, so compaction does not change the stamp.
/// The CRC is verified at the first read if that is cheap, and otherwise when sequential reads reach the end.
std::unique_ptr<net::RemoteFile> open_member_file(std::shared_ptr<Pack::State> pack, std::string name);

/// Throws for a served pack, because a dataset may name any host, and that host must not get the user's token.
void require_indexable(const net::PackedAddress& place);

/// Opens the file at a pack:// address, in the latest state of its pack.
std::unique_ptr<net::RemoteFile> open_packed_file(const std::string& address);

}  // namespace skimdex::pack
