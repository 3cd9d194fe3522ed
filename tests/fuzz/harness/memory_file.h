#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "store/store.h"

namespace fleetprof::test {

// It was last written long ago, so no reader waits to see it grow.
class MemoryFile final : public FileReader {
 public:
  static std::shared_ptr<const FileReader> Of(std::string_view bytes) {
    return std::make_shared<MemoryFile>(bytes);
  }

  explicit MemoryFile(std::string_view bytes) : info_{.size = bytes.size()}, bytes_(bytes) {}

  const FileInfo& info() const override { return info_; }
  absl::Status ReadAt(uint64_t offset, std::span<char> out) const override {
    return MemorySource({&view_, 1}).ReadAt(offset, out);
  }

 private:
  const FileInfo info_;
  const std::string bytes_;
  const std::string_view view_ = bytes_;
};

}  // namespace fleetprof::test
