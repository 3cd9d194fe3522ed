#include "base/byte_buffer.h"

#include "base/pages.h"

namespace fleetprof {

void ByteBuffer::Grow(size_t more) {
  if (size_ + more > bytes_.capacity()) {
    std::string larger;
    larger.reserve(std::max(size_ + more, 2 * bytes_.capacity()));
    PreferHugePages(larger.data(), larger.capacity());
    bytes_ = std::move(larger.append(view()));
  }
  // Resizing writes zeros, so it keeps only a little ahead.
  constexpr size_t kLead = 16 << 10;
  bytes_.resize(std::min(size_ + more + kLead, bytes_.capacity()));
}

}  // namespace fleetprof
