// Riegeli files, and the merging of their records. An input describes the chunks and the fuzzer
// writes them, so that checksums hold unless the input spoils them on purpose.
#include <brotli/encode.h>
#include <snappy-c.h>
#include <zstd.h>

#include "base/expansion.h"
#include "capture/collect/framing.h"
#include "harness/fuzzer.h"
#include "harness/profiles.h"
#include "harness/views.h"
#include "import/xplane/capture_window.h"
#include "import/xplane/riegeli_records.h"
#include "import/xplane/xspace_reader.h"
#include "store/memory_file.h"
#include "support/riegeli_writer.h"
#include "support/xspace_builder.h"

namespace fleetprof::test {
namespace {

// Of the input. A spoilt byte of 0 is none.
constexpr uint32_t kChunk = 1, kSpoiltFileByte = 2, kBytesCutOff = 3;
// Of a chunk. The errors are added to what its header claims.
constexpr uint32_t kRecord = 1, kCompression = 2, kTypeError = 3, kCountError = 4, kSizeError = 5,
                   kSpoiltDataByte = 6, kBytesBeforeBlock = 7;
constexpr char kCompressions[] = {0, 'b', 'z', 's'};

std::string Varint(uint64_t value) { return Int(1, static_cast<int64_t>(value)).substr(1); }

std::string Packed(char compression, const std::string& bytes) {
  if (compression == 0) return bytes;
  std::string packed(2 * bytes.size() + 128, '\0');
  size_t size = packed.size();
  if (compression == 'b') {
    BrotliEncoderCompress(1, BROTLI_MIN_WINDOW_BITS, BROTLI_MODE_GENERIC, bytes.size(),
                          reinterpret_cast<const uint8_t*>(bytes.data()), &size,
                          reinterpret_cast<uint8_t*>(packed.data()));
  }
  if (compression == 'z') size = ZSTD_compress(packed.data(), size, bytes.data(), bytes.size(), 1);
  if (compression == 's') snappy_compress(bytes.data(), bytes.size(), packed.data(), &size);
  return Varint(bytes.size()) + packed.substr(0, size);
}

void Spoil(std::string& bytes, uint64_t fault) {
  if (fault != 0) bytes[fault % bytes.size()] ^= static_cast<char>(1 << (fault / bytes.size() % 8));
}

// Leaves that many bytes of the present block, so that a block header falls into the next chunk.
void PadToNearBlock(RiegeliWriter& file, uint64_t bytes_left) {
  constexpr size_t kMostBlocks = 3, kChunkHeader = 40, kBlockHeader = 24;
  const size_t size = file.bytes.size();
  const size_t end = (size / riegeli::kBlockSize + 1) * riegeli::kBlockSize - bytes_left % 100;
  if (end <= kMostBlocks * riegeli::kBlockSize && end >= size + kChunkHeader + kBlockHeader) {
    file.PadTo(end);
  }
}

void AddChunk(RiegeliWriter& file, Message chunk) {
  if (chunk.Has(kBytesBeforeBlock)) PadToNearBlock(file, chunk.Int(kBytesBeforeBlock));
  const std::vector<Message> records = chunk.Children(kRecord);
  std::string sizes;
  std::string values;
  for (const Message record : records) {
    sizes += Varint(record.bytes().size());
    values += record.bytes();
  }
  const char compression = Choose(kCompressions, chunk.Int(kCompression));
  sizes = Packed(compression, sizes);
  std::string data = compression + Varint(sizes.size()) + sizes + Packed(compression, values);
  Spoil(data, chunk.Int(kSpoiltDataByte));
  file.Chunk(static_cast<char>('r' + chunk.Int(kTypeError) % 8), data,
             records.size() + chunk.Int(kCountError), values.size() + chunk.Int(kSizeError));
}

std::string SoundChunk(const std::string& records, int64_t compression) {
  return Sub(kChunk, records + Int(kCompression, compression) + Int(kTypeError, 0) +
                         Int(kCountError, 0) + Int(kSizeError, 0) + Int(kSpoiltDataByte, 0));
}

// Each numbers its names and counts its times in its own way.
std::string SmallRecord(int64_t number) {
  XSpaceBuilder space;
  space.errors = {"an error"};
  space.Plane("Task Environment").stats = {{"profile_start_time", kSomeUnixNs + number},
                                           {"profile_stop_time", kSomeUnixNs + 1000 * number}};
  space.Thread("main")
      .Add("op" + std::to_string(number), 0, kMs, {{"tf_op", "a"}})
      .AddOp("dot", kMs, kMs);
  space.Thread("late").timestamp_ns = kSomeUnixNs;
  space.Thread("late").Add("dot", 0, kMs, {{"run" + std::to_string(number), number}});
  space.Plane("/host:CPU").metadata["dot"].stats = {{"program_id", number % 2}};
  return Sub(kRecord, space.Bytes());
}

}  // namespace

std::vector<std::string> Seeds() {
  const std::string whole = Int(kSpoiltFileByte, 0) + Int(kBytesCutOff, 0);
  std::vector<std::string> seeds = {SoundChunk(Sub(kRecord, GpuProfile()), 1) + whole};
  for (int64_t compression = 0; compression < std::ssize(kCompressions); ++compression) {
    seeds.push_back(SoundChunk(SmallRecord(1), compression) +
                    SoundChunk(SmallRecord(2) + SmallRecord(3), compression) + whole);
  }
  const std::string far_apart = SoundChunk(SmallRecord(1) + Int(kBytesBeforeBlock, 30), 0);
  seeds.push_back(far_apart + far_apart + far_apart + whole);
  return seeds;
}

bool Try(Message input) {
  RiegeliWriter writer;
  for (const Message chunk : input.Children(kChunk)) AddChunk(writer, chunk);
  std::string& bytes = writer.bytes;
  Spoil(bytes, input.Int(kSpoiltFileByte));
  bytes.resize(bytes.size() - static_cast<uint64_t>(input.Int(kBytesCutOff)) % bytes.size());

  const auto file = std::make_shared<MemoryFile>(bytes);
  const absl::Status window = ReadCaptureWindow(*file).status();
  Require(HasWholeFraming(*file).ok() && (window.ok() || absl::IsDataLoss(window)));
  uint64_t unpacked = 0;
  riegeli::VisitRecords(*file, [&](std::string_view record) {
    Require((unpacked += record.size()) <= ExpansionLimit(bytes.size()));
    return absl::OkStatus();
  }).IgnoreError();
  const absl::StatusOr<Trace> trace = ReadXSpace(file);
  return trace.ok() && ViewArguments(*trace) && trace->EventCount() > 0;
}

}  // namespace fleetprof::test
