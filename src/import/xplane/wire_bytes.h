// Takes protobuf fields from the front of some bytes, for the loops that see every event. Writers
// emit fields in order, so those loops first read a message on that assumption, which is much
// faster than a general parser. Malformed bytes throw protozero::exception.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <protozero/exception.hpp>
#include <protozero/varint.hpp>
#include <string_view>
#include <utility>

namespace fleetprof::wire {

[[gnu::noinline]] inline std::pair<uint64_t, const char*> DecodeAnyVarint(const char* next,
                                                                          const char* end) {
  const uint64_t value = protozero::decode_varint(&next, end);
  return {value, next};
}

// Offsets take five to eight bytes, so those are gathered in one word, with no branch on each byte.
// A word may be loaded from past the end of `bytes`, as far as `readable_end`.
[[gnu::always_inline]] inline uint64_t TakeVarint(std::string_view& bytes,
                                                  const char* readable_end) {
  if (!bytes.empty() && static_cast<int8_t>(bytes[0]) >= 0) {
    const uint64_t value = static_cast<uint8_t>(bytes[0]);
    bytes.remove_prefix(1);
    return value;
  }
  uint64_t word = ~uint64_t{0};
  if (std::endian::native == std::endian::little && readable_end - bytes.data() >= 8) {
    std::memcpy(&word, bytes.data(), sizeof word);
  }
  const uint64_t stops = ~word & 0x8080808080808080;
  if (const size_t size = std::countr_zero(stops) / 8 + 1; stops != 0 && size <= bytes.size()) {
    bytes.remove_prefix(size);
    word &= (stops ^ (stops - 1)) & 0x7f7f7f7f7f7f7f7f;
    word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
    word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
    return (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
  }
  const auto [value, next] = DecodeAnyVarint(bytes.begin(), bytes.end());
  bytes = {next, bytes.end()};
  return value;
}

// For lengths and ids, which nearly always take one byte or two.
[[gnu::always_inline]] inline uint64_t TakeSmallVarint(std::string_view& bytes) {
  if (bytes.size() >= 2 && static_cast<int8_t>(bytes[0]) < 0 &&
      static_cast<int8_t>(bytes[1]) >= 0) {
    const uint64_t value = (bytes[0] & 0x7f) | bytes[1] << 7;
    bytes.remove_prefix(2);
    return value;
  }
  return TakeVarint(bytes, bytes.end());
}

// Removes the key, which takes one byte, if it is there.
[[gnu::always_inline]] inline bool TakeKey(std::string_view& bytes, uint32_t key) {
  if (bytes.empty() || static_cast<uint8_t>(bytes[0]) != key) return false;
  bytes.remove_prefix(1);
  return true;
}

[[gnu::always_inline]] inline std::string_view TakePayload(std::string_view& bytes) {
  const uint64_t size = TakeSmallVarint(bytes);
  if (size > bytes.size()) throw protozero::end_of_buffer_exception();
  const std::string_view payload(bytes.data(), size);
  bytes.remove_prefix(size);
  return payload;
}

}  // namespace fleetprof::wire
