// The content of a file that is packed with gzip or zstd.
#pragma once

#include <memory>
#include <span>
#include "store/store.h"

namespace fleetprof {

enum class Packing { kNone, kGzip, kZstd };

// By its first bytes.
absl::StatusOr<Packing> PackingOf(const ByteSource& source);

// Gives a source's content from start to end: unpacked if it is packed, else as it is. For one
// thread at a time.
class Unpacker {
 public:
  // `source` must outlive it.
  static absl::StatusOr<std::unique_ptr<Unpacker>> Of(const ByteSource& source);
  virtual ~Unpacker() = default;

  // Fills `out`, unless the content ends first, and returns how many bytes it wrote. DATA_LOSS if
  // the packing is damaged, and RESOURCE_EXHAUSTED beyond the source's ExpansionLimit.
  virtual absl::StatusOr<size_t> Read(std::span<char> out) = 0;

  // Reads all the rest. An error of `visit` ends that, and is returned.
  absl::Status ForEachBlock(const std::function<absl::Status(std::string_view)>& visit);

  // After ForEachBlock, or a Read that did not fill `out`: whether the packing broke off before its
  // end.
  virtual bool is_cut() const { return false; }
};

// The first `size` bytes of the content, or all of a shorter one.
absl::StatusOr<std::string> StartOfContent(const ByteSource& source, size_t size);

enum class IfCut { kFail, kKeepTheStart };

// The file itself if it is not packed. Else its content under the file's name and version, which
// lies in the disk cache, so that it can be read by offset and is unpacked once.
absl::StatusOr<std::shared_ptr<const FileReader>> OpenUnpacked(
    std::shared_ptr<const FileReader> file, IfCut if_cut = IfCut::kFail);

}  // namespace fleetprof
