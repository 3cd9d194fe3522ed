#pragma once

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <string_view>
#include <system_error>

#include "base/unique_fd.h"

namespace fleetprof::bench {

// The file's bytes, for the life of the process. Throws if it cannot be read.
inline std::string_view MapFile(const char* path) {
  const UniqueFd file(open(path, O_RDONLY));
  const auto size = static_cast<size_t>(lseek(file.get(), 0, SEEK_END));
  void* const bytes = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (bytes == MAP_FAILED) throw std::system_error(errno, std::generic_category(), path);
  madvise(bytes, size, MADV_HUGEPAGE);  // It is then read ahead in large pieces.
  return {static_cast<const char*>(bytes), size};
}

}  // namespace fleetprof::bench
