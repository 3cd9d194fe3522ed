// The form in which drawn rows reach the browser: see "slices" in docs/api/timeline.md.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <nlohmann/json.hpp>
#include <span>
#include <string>

#include "session/json.h"
#include "timeline/picture.h"

namespace fleetprof {

// To a list that commas part. A JSON tree of so many numbers costs more than finding them.
void AppendNumbers(std::string& list, std::initializer_list<uint64_t> numbers);

// Encodes the rows of one picture, and each way that their runs look only once.
// The timeline that the runs come from must outlive it.
class RunEncoder {
 public:
  // Narrower runs go without their names.
  explicit RunEncoder(uint32_t least_named_width) : least_named_width_(least_named_width) {}

  // The row's list of numbers.
  std::string Encode(std::span<const PixelRun> runs);
  // {"styles", "rows"}, from such lists.
  std::string SlicesJson(std::span<const std::string> lists) const;

 private:
  uint32_t StyleOf(const PixelRun& run);

  const uint32_t least_named_width_;
  absl::flat_hash_map<std::tuple<std::string_view, Activity, bool>, uint32_t> indexes_;
  Json styles_ = Json::array();
};

}  // namespace fleetprof
