#include "import/files/archive_peek.h"

#include <algorithm>
#include <atomic>

#include "base/text.h"
#include "import/files/profile_names.h"
#include "store/archive/archive.h"
#include "store/archive/archive_reader.h"

namespace fleetprof {
namespace {

// Reads are CANCELLED once they add up to more than a number of bytes.
class RationedSource final : public ByteSource {
 public:
  RationedSource(const ByteSource& source, uint64_t most_bytes)
      : source_(source), most_bytes_(most_bytes) {}

  uint64_t size() const override { return source_.size(); }
  absl::Status ReadAt(uint64_t offset, std::span<char> out) const override {
    if ((bytes_read_ += out.size()) > most_bytes_) return absl::CancelledError();
    return source_.ReadAt(offset, out);
  }

 private:
  const ByteSource& source_;
  const uint64_t most_bytes_;
  mutable std::atomic<uint64_t> bytes_read_ = 0;
};

absl::StatusOr<bool> NamesAProfile(const ByteSource& archive) {
  FP_ASSIGN_OR_RETURN(const std::unique_ptr<ArchiveReader> reader, ArchiveReader::Of(archive));
  while (true) {
    FP_ASSIGN_OR_RETURN(const std::optional<ArchiveEntry> entry, reader->Next());
    if (!entry) return false;
    const std::string_view path = entry->path;
    const std::string_view name = path.substr(path.rfind('/') + 1);
    if (IsAmongPackages(path)) continue;
    // TensorBoard's event file may come first and be long, but its folders come before it.
    if (SuggestsProfile(name) || UnreadFormOf(name) || path.ends_with("plugins/profile"))
      return true;
  }
}

}  // namespace

bool MayNameArchiveOfProfiles(std::string_view name) {
  const std::string_view suffix = ArchiveSuffixOf(name);
  name.remove_suffix(suffix.size());
  return !suffix.empty() && !name.starts_with('.') &&
         !HasAnySuffix(name, {".pt", ".pth", ".ckpt", ".nemo", ".keras"});
}

absl::StatusOr<Peek> PeekAtArchive(const ByteSource& archive, uint64_t most_bytes) {
  const absl::StatusOr<bool> found = NamesAProfile(RationedSource(archive, most_bytes));
  if (found.ok()) return *found ? Peek::kHoldsProfiles : Peek::kHoldsNone;
  const absl::Status& status = found.status();
  const bool is_undecided = absl::IsCancelled(status) || absl::IsUnimplemented(status);
  if (is_undecided || IsFaultOfArchive(status)) return Peek::kCannotTell;
  return status;
}

}  // namespace fleetprof
