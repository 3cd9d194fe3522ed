#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace fleetprof {

// Whether every byte is from ' ' to '~' and none of `kExcept`, so that the text needs no repair
// and no care.
template <char... kExcept>
bool IsPlainAscii(std::string_view text) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  // Only the top bit of each byte counts.
  const auto odd_in = [](const char* bytes) {
    uint64_t word = 0;
    std::memcpy(&word, bytes, sizeof word);
    return ((word | (word + kOnes) | (word - ' ' * kOnes)) | ... |
            ((word ^ kExcept * kOnes) - kOnes));
  };
  uint64_t odd = 0;
  if (text.size() < sizeof odd) {
    for (const char c : text) odd |= ((c >= ' ' && c <= '~') && ... && (c != kExcept)) ? 0 : 0x80;
  } else {
    const char* const last = text.data() + text.size() - sizeof odd;
    for (const char* at = text.data(); at < last; at += sizeof odd) odd |= odd_in(at);
    odd |= odd_in(last);
  }
  return (odd & 0x80 * kOnes) == 0;
}

}  // namespace fleetprof
