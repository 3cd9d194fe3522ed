#include "base/spill_file.h"

#include <fcntl.h>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <filesystem>
#include <utility>

namespace fleetprof {
namespace {

// A larger block gives its space on the disk back, all but this much, when it is released.
constexpr uint64_t kKeptBytes = 1 << 20;
constexpr uint64_t kReservedAtOnce = 4 << 20;

uint64_t SizeOf(size_t size_class) { return (4 + size_class % 4) << (size_class / 4) << 4; }

size_t ClassOf(uint64_t size) {
  size_t size_class = 4 * (std::bit_width(std::max<uint64_t>(size, 64) >> 6) - 1);
  while (SizeOf(size_class) < size) ++size_class;
  return size_class;
}

}  // namespace

std::unique_ptr<SpillFile> SpillFile::Create(const std::vector<std::string>& folders,
                                             uint64_t capacity) {
  for (const std::string& folder : folders) {
    std::error_code ignored;
    std::filesystem::create_directories(folder, ignored);
    std::string path = folder + "/spill-XXXXXX";
    UniqueFd fd(mkostemp(path.data(), O_CLOEXEC));
    if (!fd.valid()) continue;
    unlink(path.c_str());
    if (posix_fallocate(fd.get(), 0, kReservedAtOnce) != 0) continue;
    // `ulimit -v` and ThreadSanitizer leave fewer addresses.
    for (uint64_t size = capacity; size >= kReservedAtOnce; size /= 2) {
      void* base = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd.get(), 0);
      if (base == MAP_FAILED) continue;
      madvise(base, size, MADV_DONTDUMP);
      return std::unique_ptr<SpillFile>(
          new SpillFile(std::move(fd), static_cast<char*>(base), size));
    }
  }
  return nullptr;
}

SpillFile::~SpillFile() {
  ASAN_UNPOISON_MEMORY_REGION(base_, carved_);
  munmap(base_, capacity_);
}

void* SpillFile::Allocate(size_t size) {
  if (size > capacity_ / 2) return nullptr;
  const size_t size_class = ClassOf(size + sizeof(Header));
  std::unique_lock lock(mutex_);
  Header* header = free_[size_class];
  if (header != nullptr) {
    ASAN_UNPOISON_MEMORY_REGION(header, sizeof(Header));
    free_[size_class] = header->next_free;
  } else if (header = Carve(SizeOf(size_class)); header == nullptr) {
    return nullptr;
  }
  lock.unlock();
  header->size_class = size_class;
  ASAN_POISON_MEMORY_REGION(header, SizeOf(size_class));
  if (size + sizeof(Header) > kKeptBytes &&
      !Reserve(reinterpret_cast<char*>(header) - base_, size + sizeof(Header))) {
    Release(header + 1);
    return nullptr;
  }
  ASAN_UNPOISON_MEMORY_REGION(header + 1, size);
  return header + 1;
}

void SpillFile::Release(void* block) {
  Header* const header = static_cast<Header*>(block) - 1;
  ASAN_UNPOISON_MEMORY_REGION(header, sizeof(Header));
  const uint64_t size = SizeOf(header->size_class);
  if (size > kKeptBytes) {
    // Only whole pages of this block, so that its neighbours keep their space.
    const uint64_t offset = reinterpret_cast<char*>(header) - base_;
    const uint64_t from = (offset + 2 * kKeptBytes - 1) / kKeptBytes * kKeptBytes;
    const uint64_t to = (offset + size) / kKeptBytes * kKeptBytes;
    if (from < to) {
      fallocate(fd_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, static_cast<off_t>(from),
                static_cast<off_t>(to - from));
    }
  }
  const std::lock_guard lock(mutex_);
  header->next_free = std::exchange(free_[header->size_class], header);
  ASAN_POISON_MEMORY_REGION(header, size);
}

void SpillFile::LeaveMemory() const { madvise(base_, carved_, MADV_DONTNEED); }

SpillFile::Header* SpillFile::Carve(uint64_t size) {
  const uint64_t offset = carved_;
  if (offset + size > capacity_) return nullptr;
  if (offset + std::min(size, kKeptBytes) > reserved_) {
    if (!Reserve(offset, kReservedAtOnce)) return nullptr;
    reserved_ = offset + kReservedAtOnce;
  }
  carved_ += size;
  return reinterpret_cast<Header*>(base_ + offset);
}

bool SpillFile::Reserve(uint64_t offset, uint64_t size) {
  const auto now = std::chrono::steady_clock::now();
  if (now < full_until_.load()) return false;
  if (posix_fallocate(fd_.get(), static_cast<off_t>(offset), static_cast<off_t>(size)) == 0) {
    return true;
  }
  // A refusal can take a millisecond, and every allocation would ask again.
  if (size <= kReservedAtOnce) full_until_ = now + std::chrono::seconds(1);
  return false;
}

}  // namespace fleetprof
