#pragma once

#include <memory>
#include <string>
#include <string_view>

struct z_stream_s;  // NOLINT(readability-identifier-naming): zlib names it.

namespace fleetprof {

// Makes one gzip stream out of pieces. Throws std::bad_alloc.
class Gzip {
 public:
  enum class Effort { kFastest = 1, kUsual = 6 };

  explicit Gzip(Effort effort);
  ~Gzip();

  // The next bytes of the stream, which may be none.
  std::string Compress(std::string_view piece, bool is_last);

 private:
  std::unique_ptr<z_stream_s> stream_;
};

}  // namespace fleetprof
