#include "present/waste_wording.h"

namespace fleetprof {

const WasteWords& WordsOf(Waste::Kind kind) {
  static constexpr WasteWords kWords[] = {
      {"Copying arrays into another layout",
       "keep the axes in the order that the next op reads them in"},
      {"Reshaping that moves data",
       "merge or split only axes that lie next to each other in memory"},
      {"Updating arrays one op at a time",
       "let them be fused: in PyTorch with fused=True, and in XLA by leaving fusion on and "
       "barriers out"},
      {"Copying arrays only to update them", "donate the argument, so that it is updated in place"},
      {"Widening arrays for ops that could read them as they are",
       "pass the 16-bit arrays on, and ask only for the result in 32 bits"},
      {"Gathering shards because of a sharding constraint",
       "keep the array sharded there, unless the next op needs all of it"},
      {"Multiplying matrices that are too small for the matrix unit",
       "merge the products, or widen them"},
      {"Multiplying matrices that do not fit the matrix unit", "pad the odd length"}};
  static_assert(std::size(kWords) == std::size(kWasteNames));
  return kWords[static_cast<size_t>(kind)];
}

}  // namespace fleetprof
