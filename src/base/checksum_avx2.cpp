// This file is compiled with -mavx2 on x86-64, so it must define no inline function that other files share.
#define XXH_INLINE_ALL
#include <xxhash.h>

namespace skimdex::inline base {

XXH64_hash_t checksum_avx2(const void* bytes, size_t size) { return XXH3_64bits(bytes, size); }

}  // namespace skimdex::inline base
