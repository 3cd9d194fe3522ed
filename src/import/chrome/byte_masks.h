// Looks at sixteen bytes of text at once.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace fleetprof {

// As memcmp, and quicker for a few bytes.
[[gnu::always_inline]] inline bool AreEqual(const char* a, const char* b, size_t size) {
  const auto differ = [&]<typename Word>(size_t at, Word) {
    Word x;
    Word y;
    std::memcpy(&x, a + at, sizeof x);
    std::memcpy(&y, b + at, sizeof y);
    return x ^ y;
  };
  if (size < 8) {
    return size >= 4 ? (differ(0, uint32_t{}) | differ(size - 4, uint32_t{})) == 0
                     : size == 0 || (a[0] == b[0] && a[size / 2] == b[size / 2] &&
                                     a[size - 1] == b[size - 1]);
  }
  uint64_t differences = differ(0, uint64_t{}) | differ(size - 8, uint64_t{});
  for (size_t at = 8; at + 8 < size; at += 8) differences |= differ(at, uint64_t{});
  return differences == 0;
}

[[gnu::always_inline]] inline bool AreEqual(std::string_view a, std::string_view b) {
  return a.size() == b.size() && AreEqual(a.data(), b.data(), b.size());
}

// Each mask has one bit for each byte, the first byte's lowest.
class SixteenBytes {
 public:
  // Bytes from `end` on read as 0.
  [[gnu::always_inline]] SixteenBytes(const char* at, const char* end) {
    if (end - at >= 16) [[likely]] {
      std::memcpy(&bytes_, at, 16);
    } else {
      bytes_ = Padded(at, end);
    }
  }

  uint32_t Equal(char c) const { return MaskOf(bytes_ == static_cast<uint8_t>(c)); }
  uint32_t Above(char c) const { return MaskOf(bytes_ > static_cast<uint8_t>(c)); }
  // Square and curly brackets differ in one bit.
  uint32_t Opening() const { return MaskOf((bytes_ | 0x20) == '{'); }
  uint32_t Closing() const { return MaskOf((bytes_ | 0x20) == '}'); }

 private:
  using Bytes = uint8_t __attribute__((vector_size(16)));

  [[gnu::noinline, gnu::cold]] static Bytes Padded(const char* at, const char* end) {
    Bytes bytes{};
    std::memcpy(&bytes, at, end - at);
    return bytes;
  }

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
