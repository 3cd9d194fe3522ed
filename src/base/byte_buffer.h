#pragma once

#include <algorithm>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>

namespace fleetprof {

// Output that grows by a few bytes at a time. Unlike std::string's, its appends are inlined.
class ByteBuffer {
 public:
  // Where up to `bytes` more may be written. Commit then says where they end.
  [[gnu::always_inline]] char* Room(size_t bytes) {
    if (bytes_.size() - size_ < bytes) [[unlikely]]
      Grow(bytes);
    return bytes_.data() + size_;
  }
  void Commit(const char* end) { size_ = end - bytes_.data(); }

  [[gnu::always_inline]] ByteBuffer& Append(std::string_view text) {
    Commit(std::copy_n(text.data(), text.size(), Room(text.size())));
    return *this;
  }
  [[gnu::always_inline]] ByteBuffer& Append(char byte) {
    return Append(std::string_view(&byte, 1));
  }
  ByteBuffer& AppendDecimal(std::integral auto number) {
    constexpr size_t kMostDigits = 20;
    char* const first = Room(kMostDigits);
    Commit(std::to_chars(first, first + kMostDigits, number).ptr);
    return *this;
  }
  // Seven bits to a byte, as in protobuf.
  [[gnu::always_inline]] ByteBuffer& AppendVarint(uint64_t number) {
    constexpr size_t kMostBytes = 10;
    char* at = Room(kMostBytes);
    for (; number >= 0x80; number >>= 7) *at++ = static_cast<char>(number | 0x80);
    *at = static_cast<char>(number);
    Commit(at + 1);
    return *this;
  }

  size_t size() const { return size_; }
  std::string_view view() const { return {bytes_.data(), size_}; }
  char& operator[](size_t at) { return bytes_[at]; }
  void Clear() { size_ = 0; }
  std::string Take() && {
    bytes_.resize(size_);
    return std::move(bytes_);
  }

 private:
  void Grow(size_t more);

  std::string bytes_;
  size_t size_ = 0;
};

}  // namespace fleetprof
