// The one kind of file that holds derived data, in the cache and in an index alike. A header names
// the format's version and the file's key, and points to the head. The head holds what every reader
// needs, and points to the parts, which are read only when wanted. Each has a checksum.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/status.h"
#include "session/stored/codec.h"

namespace fleetprof::stored {

inline constexpr uint32_t kFormatVersion = 1;

// A hash of the sources of all code that results depend on. It is part of every key.
std::string_view BuildId();

struct Part {
  uint64_t offset = 0;
  uint64_t size = 0;
  uint32_t checksum = 0;
};
FP_STORED_FIELDS(Part, offset, size, checksum);

// Appends a part to the file that is being written.
using AddPart = std::function<Part(std::string_view bytes)>;
// Adds a file's parts, and returns its head.
using Content = std::function<std::string(const AddPart&)>;

// Bytes come in order, except for the header, which comes last and at offset 0.
using Sink = std::function<absl::Status(uint64_t offset, std::string_view bytes)>;
absl::Status WriteFile(std::string_view key, const Content& content, const Sink& sink);

// Thread-safe.
class File {
 public:
  struct Source {
    uint64_t size = 0;
    std::function<absl::Status(uint64_t offset, std::string& out)> read;
    // Is told that a part could not be read.
    std::function<void()> on_damage;
  };

  // Null unless it is a file of this version and key, with a sound head.
  static std::shared_ptr<const File> Open(Source source, std::string_view key);

  const std::string& head() const { return head_; }
  // Nothing if it is damaged, or out of reach.
  std::optional<std::string> Read(Part part) const;
  // Whether the part lies within the file, which bounds what reading it can take.
  bool Holds(Part part) const {
    return part.size <= source_.size && part.offset <= source_.size - part.size;
  }

 private:
  Source source_;
  std::string head_;
};

}  // namespace fleetprof::stored
