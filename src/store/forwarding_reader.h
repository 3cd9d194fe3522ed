#pragma once

#include <memory>
#include <utility>

#include "store/store.h"

namespace fleetprof {

// The first `info.size` bytes of another reader, under that name and version. It never counts as
// changed, which suits a cache entry: using one moves its modification time.
class ForwardingReader final : public FileReader {
 public:
  ForwardingReader(FileInfo info, std::unique_ptr<FileReader> bytes)
      : info_(std::move(info)), bytes_(std::move(bytes)) {}

  const FileInfo& info() const override { return info_; }

  absl::Status ReadAt(uint64_t offset, std::span<char> out) const override {
    if (offset + out.size() > size()) return absl::AbortedError("read past the end");
    return bytes_->ReadAt(offset, out);
  }

 private:
  const FileInfo info_;
  const std::unique_ptr<FileReader> bytes_;
};

}  // namespace fleetprof
