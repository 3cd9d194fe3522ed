#pragma once

#include <memory>
#include <utility>

#include "store/store.h"

namespace fleetprof {

// `info.size` bytes of another reader from `begin`, under that name and version. It never counts as
// changed, which suits a cache entry: using one moves its modification time.
class ForwardingReader final : public FileReader {
 public:
  ForwardingReader(FileInfo info, std::shared_ptr<const FileReader> bytes, uint64_t begin = 0)
      : info_(std::move(info)), bytes_(std::move(bytes)), begin_(begin) {}

  const FileInfo& info() const override { return info_; }

  absl::Status ReadAt(uint64_t offset, std::span<char> out) const override {
    if (offset + out.size() > size()) return absl::AbortedError("read past the end");
    return bytes_->ReadAt(begin_ + offset, out);
  }

 private:
  const FileInfo info_;
  const std::shared_ptr<const FileReader> bytes_;
  const uint64_t begin_;
};

}  // namespace fleetprof
