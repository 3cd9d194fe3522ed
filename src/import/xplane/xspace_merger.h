// Merges partial XSpaces, one at a time, into a stream that the XSpace reader takes.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/status.h"

namespace fleetprof::xspace {

// Planes are matched by name, lines by id, and metadata by content. The output is an XSpace in
// which a plane comes in many parts of one name that agree on all ids: see Planes::kInParts. Only
// names are kept from one record to the next.
class Merger {
 public:
  using Sink = std::function<absl::Status(std::string_view bytes)>;

  virtual ~Merger() = default;

  // DATA_LOSS if `record` is no XSpace.
  virtual absl::Status Add(std::string_view record) = 0;

  // Ends the output. The `notes` become Layout::notes.
  virtual absl::Status Finish(std::span<const std::string> notes) = 0;
};

std::unique_ptr<Merger> MakeMerger(Merger::Sink sink);

}  // namespace fleetprof::xspace
