#include "store/gzip.h"

#define ZLIB_CONST
#include <zlib.h>

#include <new>

namespace fleetprof {

Gzip::Gzip(Effort effort) : stream_(std::make_unique<z_stream>()) {
  constexpr int kWindowWithGzipHeader = MAX_WBITS + 16;
  constexpr int kUsualMemoryLevel = 8;
  if (deflateInit2(stream_.get(), static_cast<int>(effort), Z_DEFLATED, kWindowWithGzipHeader,
                   kUsualMemoryLevel, Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
}

Gzip::~Gzip() { deflateEnd(stream_.get()); }

std::string Gzip::Compress(std::string_view piece, bool is_last) {
  constexpr size_t kStep = 64 << 10;
  std::string out;
  do {
    const std::string_view step = piece.substr(0, kStep);
    piece.remove_prefix(step.size());
    stream_->next_in = reinterpret_cast<const Bytef*>(step.data());
    stream_->avail_in = step.size();
    do {
      out.resize(out.size() + kStep);
      stream_->next_out = reinterpret_cast<Bytef*>(&out[out.size() - kStep]);
      stream_->avail_out = kStep;
      deflate(stream_.get(), is_last && piece.empty() ? Z_FINISH : Z_NO_FLUSH);
      out.resize(out.size() - stream_->avail_out);
    } while (stream_->avail_out == 0);
  } while (!piece.empty());
  return out;
}

}  // namespace fleetprof
