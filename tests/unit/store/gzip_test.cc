#include "store/gzip.h"

#include <gtest/gtest.h>
#include <zlib.h>

#include <random>

namespace fleetprof {
namespace {

// By zlib, which must find one stream that ends with the bytes.
std::string InflateWhole(std::string packed, size_t size) {
  constexpr int kEitherFraming = MAX_WBITS + 32;
  std::string plain(size + 1, '\0');
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size()),
                  .next_out = reinterpret_cast<Bytef*>(plain.data()),
                  .avail_out = static_cast<uInt>(plain.size())};
  EXPECT_EQ(inflateInit2(&stream, kEitherFraming), Z_OK);
  EXPECT_EQ(inflate(&stream, Z_FINISH), Z_STREAM_END);
  EXPECT_EQ(stream.avail_in, 0);
  plain.resize(stream.total_out);
  inflateEnd(&stream);
  return plain;
}

TEST(Gzip, PiecesOfAnySizeMakeOneStream) {
  std::mt19937 random(1);
  for (const Gzip::Effort effort : {Gzip::Effort::kFastest, Gzip::Effort::kUsual}) {
    Gzip gzip(effort);
    std::string all;
    std::string packed;
    std::vector<size_t> sizes = {0, 1, 700'000, 0, 7};
    // Around where a piece that does not shrink just fills the buffer for output.
    for (size_t size = 65'500; size < 65'540; ++size) sizes.push_back(size);
    for (const size_t size : sizes) {
      std::string piece(size, '\0');
      for (char& byte : piece) byte = static_cast<char>(random() % (size > 100'000 ? 3 : 256));
      EXPECT_TRUE(InflateWhole(ToZlib(piece), size) == piece) << size;
      packed += gzip.Compress(piece, false);
      all += piece;
    }
    EXPECT_TRUE(InflateWhole(packed + gzip.Compress("", true), all.size()) == all);
    EXPECT_EQ(InflateWhole(Gzip(effort).Compress("", true), 0), "");
  }
}

}  // namespace
}  // namespace fleetprof
