#include "store/store.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/random.h"
#include "base/text.h"

namespace fleetprof {

absl::Status ByteSource::ForEachBlock(
    const std::function<absl::Status(std::string_view)>& visit) const {
  constexpr uint64_t kBlockSize = 256 << 10;
  std::string block;
  for (uint64_t offset = 0; offset < size(); offset += block.size()) {
    block.resize(std::min(kBlockSize, size() - offset));
    FP_RETURN_IF_ERROR(ReadAt(offset, block));
    FP_RETURN_IF_ERROR(visit(block));
  }
  return CheckUnchanged();
}

absl::StatusOr<bool> ByteSource::StartsWith(const ByteSource& start) const {
  if (start.size() > size()) return false;
  bool same = true;
  uint64_t offset = 0;
  std::string ours;
  const absl::Status read = start.ForEachBlock([&](std::string_view theirs) {
    ours.resize(theirs.size());
    FP_RETURN_IF_ERROR(ReadAt(offset, ours));
    offset += theirs.size();
    same = ours == theirs;
    return same ? absl::OkStatus() : absl::CancelledError();
  });
  if (same) FP_RETURN_IF_ERROR(read);
  return same;
}

MemorySource::MemorySource(std::span<const std::string_view> parts, Permissions permissions)
    : parts_(parts.begin(), parts.end()), permissions_(permissions) {
  for (const std::string_view part : parts) ends_.push_back(size() + part.size());
}

absl::Status MemorySource::ReadAt(uint64_t offset, std::span<char> out) const {
  if (offset + out.size() > size()) return absl::AbortedError("read past the end");
  for (size_t i = std::ranges::upper_bound(ends_, offset) - ends_.begin(); !out.empty(); ++i) {
    const size_t skipped = parts_[i].size() - (ends_[i] - offset);
    const size_t copied = parts_[i].copy(out.data(), out.size(), skipped);
    out = out.subspan(copied);
    offset += copied;
  }
  return absl::OkStatus();
}

bool HasAnySuffix(std::string_view name, const Suffixes& suffixes) {
  const auto ends_in = [&](std::string_view suffix) {
    if (!suffix.ends_with('*')) return EndsWithIgnoringCase(name, suffix);
    return ContainsIgnoringCase(name.substr(name.rfind('/') + 1),
                                suffix.substr(0, suffix.size() - 1));
  };
  return suffixes.empty() || std::ranges::any_of(suffixes, ends_in);
}

std::string RandomPartialName() {
  return fmt::format("{}{}{}", kPartialPrefix, RandomId(), kPartialSuffix);
}

}  // namespace fleetprof
