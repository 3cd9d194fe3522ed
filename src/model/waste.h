// Work that an op does, and that the program could do without.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace fleetprof {

struct Waste {
  enum class Kind : uint8_t {
    kLayoutCopy,
    kReshape,
    kUnfusedUpdate,
    kCopiedUpdate,
    kUpcast,
    kForcedGather,
    // These two are waste only if the product also runs far below its roofline.
    kSmallProduct,
    kMisalignedProduct,
  };

  Kind kind;
  double factor = 0;   // The least share of the op's time that is left once it is fixed.
  std::string detail;  // What shows it, such as "bf16[8,64] to f32[8,64]".

  bool operator==(const Waste&) const = default;
};

// Beside `Waste::Kind`, as in tables and fixes.
inline constexpr std::string_view kWasteNames[] = {
    "layout_copy", "reshape",       "unfused_update", "copied_update",
    "upcast",      "forced_gather", "small_product",  "misaligned_product"};

inline std::string_view NameOf(Waste::Kind kind) { return kWasteNames[static_cast<size_t>(kind)]; }

// A GPU's matrix unit reads rows in pieces of this many bits. A product whose rows are no multiple
// falls back on kernels that are taken to be at most 2.5 times as slow.
inline constexpr int64_t kGpuRowBits = 128;
inline constexpr double kMisalignedFactor = 0.4;

}  // namespace fleetprof
