// The framing of a Riegeli/records file: a sequence of checksummed chunks, interrupted every 64 KiB
// by a block header that tells where the chunk around it lies.
#pragma once

#include <cstdint>
#include <string>

#include "store/store.h"

namespace fleetprof::riegeli {

inline constexpr uint64_t kBlockSize = 64 << 10;

struct Chunk {
  uint64_t begin = 0;
  uint64_t end = 0;  // Where the next begins.
  uint64_t data_size = 0;
  uint64_t data_hash = 0;
  char type = 0;
  uint64_t records = 0;
  uint64_t decoded_size = 0;  // Of all its records. Only a claim.
};

// The format's checksum.
uint64_t Hash(std::string_view bytes);

// Whether the file starts as a Riegeli file does. Either half of the signature will do.
absl::StatusOr<bool> HasSignature(const ByteSource& file);

// The chunk that begins there. OUT_OF_RANGE if the file ends inside it, and DATA_LOSS if its
// header's checksum fails.
absl::StatusOr<Chunk> ChunkAt(const ByteSource& file, uint64_t begin);

// DATA_LOSS if its checksum fails.
absl::StatusOr<std::string> ReadData(const ByteSource& file, const Chunk& chunk);

// Where the chunk that holds the start of a block begins and ends; nothing else of it is set.
// DATA_LOSS if the block's header is damaged or missing.
absl::StatusOr<Chunk> ChunkAround(const ByteSource& file, uint64_t block_begin);

// The first place after `offset` where a block header says that a chunk begins, or the file's end.
absl::StatusOr<uint64_t> NextKnownChunk(const ByteSource& file, uint64_t offset);

}  // namespace fleetprof::riegeli
