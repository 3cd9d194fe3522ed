// Reads the arguments of a Chrome trace's events again, by their places in its text.
#pragma once

#include <memory>
#include <vector>
#include "model/column.h"
#include "model/details.h"
#include "store/store.h"

namespace fleetprof {

// Where an event's text lies in the unpacked file.
struct TextPlace {
  uint64_t offset : 38;
  uint64_t size : 26;
};

// The largest offset and size that a place can hold.
inline constexpr uint64_t kLongestTraceText = (uint64_t{1} << 38) - 1;
inline constexpr uint64_t kLongestEventText = (uint64_t{1} << 26) - 1;

// By plane and track, beside the tracks' events.
using TextPlaces = std::vector<std::vector<Column<TextPlace>>>;

// An event's arguments are its `category` and its `args`, with lists and objects as text. A packed
// file is unpacked into the disk cache when the first is asked for.
std::shared_ptr<const Details> MakeEventDetails(std::shared_ptr<const FileReader> file,
                                                TextPlaces places);

}  // namespace fleetprof
