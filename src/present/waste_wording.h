#pragma once

#include <string_view>
#include "model/waste.h"

namespace fleetprof {

struct WasteWords {
  std::string_view what;  // The subject of a sentence.
  std::string_view remedy;
};

const WasteWords& WordsOf(Waste::Kind kind);

}  // namespace fleetprof
