// Looks at sixteen bytes of text at once.
#pragma once

#include <array>
#include <cstdint>
#include <cstring>

namespace fleetprof {

// Each mask has one bit for each byte, the first byte's lowest.
class SixteenBytes {
 public:
  // Bytes from `end` on read as 0.
  SixteenBytes(const char* at, const char* end) {
    if (end - at >= 16) [[likely]] {
      std::memcpy(&bytes_, at, 16);
    } else {
      std::array<char, 16> padded{};
      std::memcpy(padded.data(), at, end - at);
      std::memcpy(&bytes_, padded.data(), 16);
    }
  }

  uint32_t Equal(char c) const { return MaskOf(bytes_ == static_cast<uint8_t>(c)); }
  uint32_t Above(char c) const { return MaskOf(bytes_ > static_cast<uint8_t>(c)); }
  // Square and curly brackets differ in one bit.
  uint32_t Opening() const { return MaskOf((bytes_ | 0x20) == '{'); }
  uint32_t Closing() const { return MaskOf((bytes_ | 0x20) == '}'); }

 private:
  using Bytes = uint8_t __attribute__((vector_size(16)));

  template <typename Flags>
  static uint32_t MaskOf(Flags flags) {
#ifdef __SSE2__
    using Chars = char __attribute__((vector_size(16)));
    return __builtin_ia32_pmovmskb128(reinterpret_cast<Chars>(flags));
#else
    uint32_t mask = 0;
    for (int i = 0; i < 16; ++i) mask |= (flags[i] & 1U) << i;
    return mask;
#endif
  }

  Bytes bytes_;
};

}  // namespace fleetprof
