#include "store/sealed_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "base/parallel.h"
#include "store/digests.h"
#include "store/forwarding_reader.h"

namespace fleetprof {
namespace {

constexpr size_t kSealSize = 8;

}  // namespace

absl::StatusOr<std::string> SealFor(const ByteSource& content, std::string_view name) {
  // Parts are summed on all cores, in blocks that stay in a core's cache.
  constexpr uint64_t kPart = 4 << 20;
  constexpr uint64_t kBlock = 128 << 10;
  std::vector<uint32_t> sums((content.size() + kPart - 1) / kPart);
  const auto sum_part = [&](size_t part) {
    const uint64_t end = std::min((part + 1) * kPart, content.size());
    std::string block;
    for (uint64_t offset = part * kPart; offset < end; offset += block.size()) {
      block.resize(std::min(kBlock, end - offset));
      FP_RETURN_IF_ERROR(content.ReadAt(offset, block));
      sums[part] = Crc32c(block, sums[part]);
    }
    return absl::OkStatus();
  };
  FP_RETURN_IF_ERROR(ParallelForUntilError(sums.size(), sum_part));
  uint32_t all = Crc32c(name);
  for (const uint32_t sum : sums) all = Crc32c(EncodeCrc32c(sum), all);
  return fmt::format("{:08x}", all);
}

std::unique_ptr<FileReader> WithoutSeal(std::unique_ptr<FileReader> file) {
  FileInfo content = file->info();
  content.size -= kSealSize;
  return std::make_unique<ForwardingReader>(std::move(content), std::move(file));
}

std::unique_ptr<FileReader> OpenSealed(std::unique_ptr<FileReader> file, std::string_view name) {
  if (file == nullptr || file->size() < kSealSize) return nullptr;
  std::string seal(kSealSize, '\0');
  if (!file->ReadAt(file->size() - kSealSize, seal).ok()) return nullptr;
  std::unique_ptr<FileReader> content = WithoutSeal(std::move(file));
  return SealFor(*content, name).value_or("") == seal ? std::move(content) : nullptr;
}

}  // namespace fleetprof
