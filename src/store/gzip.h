// Compression, through ISA-L. All of it throws std::bad_alloc.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace fleetprof {

// Makes one gzip stream out of pieces, which any threads may compress beforehand. A piece does not
// refer to those before it, so it should have tens of kilobytes or more.
class Gzip {
 public:
  enum class Effort { kFastest = 1, kUsual = 3 };

  struct Piece {
    std::string deflated;
    uint32_t plain_crc = 0;
    uint64_t plain_size = 0;
  };

  explicit Gzip(Effort effort) : effort_(effort) {}

  Piece Deflate(std::string_view plain) const;

  // These two give the next bytes of the stream, which may be none.
  std::string Add(Piece piece, bool is_last);
  std::string Compress(std::string_view plain, bool is_last) {
    return Add(Deflate(plain), is_last);
  }

 private:
  Effort effort_;
  bool has_begun_ = false;
  uint32_t crc_ = 0;
  uint64_t size_ = 0;
};

// A whole stream in zlib's framing.
std::string ToZlib(std::string_view plain);

}  // namespace fleetprof
