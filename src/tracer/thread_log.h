#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

namespace fleetprof::tracer {

// What one thread recorded in one window.
struct ThreadRecords {
  int64_t id = 0;  // The system's.
  std::string name;
  std::vector<std::string_view> parts;  // Each holds whole records.
  std::vector<std::shared_ptr<char[]>> blocks;
};

// One thread appends, and takes a lock only for a new block. Another may take what is there at any
// moment, so neither waits for the other and either may be the last to need a block.
class ThreadLog {
 public:
  // For the calling thread. `number` is its place among the window's threads.
  ThreadLog(uint64_t window, uint32_t number);

  uint64_t window() const { return window_; }
  uint32_t number() const { return number_; }

  // For the thread that appends.

  uint32_t NextEventIndex() { return events_++; }
  char* cursor() const { return cursor_.load(std::memory_order_relaxed); }
  bool HasRoom(size_t bytes) const { return bytes <= static_cast<size_t>(limit_ - cursor()); }
  // Moves on to a block that has room, and returns its size.
  size_t Grow(size_t bytes);
  // The bytes from the cursor to `end` are a whole record.
  void Commit(char* end) { cursor_.store(end, std::memory_order_release); }

  // For any thread, once. What is committed later is not kept.
  ThreadRecords Take();

 private:
  std::string_view Committed() const;

  const uint64_t window_;
  const uint32_t number_;
  uint32_t events_ = 0;
  std::atomic<char*> cursor_ = nullptr;
  char* limit_ = nullptr;

  std::mutex mutex_;
  std::shared_ptr<char[]> block_;
  ThreadRecords full_;
};

}  // namespace fleetprof::tracer
