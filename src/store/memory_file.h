#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "base/spill.h"
#include "store/store.h"

namespace fleetprof {

// Bytes in memory, read as the file that `info` describes. Its size is theirs.
class MemoryFile final : public FileReader {
 public:
  explicit MemoryFile(std::shared_ptr<const SpillString> bytes, FileInfo info = {})
      : bytes_(std::move(bytes)), info_(std::move(info)) {
    info_.size = view_.size();
  }
  explicit MemoryFile(std::string_view bytes)
      : MemoryFile(std::make_shared<const SpillString>(bytes)) {}

  const FileInfo& info() const override { return info_; }
  absl::Status ReadAt(uint64_t offset, std::span<char> out) const override {
    return source_.ReadAt(offset, out);
  }

 private:
  const std::shared_ptr<const SpillString> bytes_;
  const std::string_view view_ = *bytes_;
  const MemorySource source_{{&view_, 1}};
  FileInfo info_;
};

}  // namespace fleetprof
