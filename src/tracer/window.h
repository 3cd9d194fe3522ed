// A stretch of time in which one recorder records.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "fleetprof/annotations.h"
#include "tracer/thread_log.h"

namespace fleetprof::tracer {

struct Recording {
  int64_t start_unix_ns = 0;
  // On the clock of the records. A few of those may lie past the end.
  int64_t begin_ns = 0;
  int64_t end_ns = 0;
  bool ran_out_of_memory = false;
  std::vector<ThreadRecords> threads;  // By ThreadLog::number.
};

// A window that ignores them still keeps its times, and its recorder from other windows.
enum class Annotations { kRecorded, kIgnored };

// It is reserved, then open, then closed. Thread-safe.
class Window : public std::enable_shared_from_this<Window> {
 public:
  // Null if another window of the recorder is not yet closed. `on_closed` is called once, on the
  // thread that closes it, which may be one that is being recorded.
  static std::shared_ptr<Window> Reserve(Recorder& recorder, uint64_t memory_limit,
                                         std::function<void()> on_closed);

  // Zero if no open window records for it. No two windows of a process have one id.
  static uint64_t OpenId(const Recorder& recorder) {
    return recorder.window_.load(std::memory_order_relaxed);
  }
  // Null unless it is open.
  static std::shared_ptr<Window> Find(uint64_t id);

  // Does nothing once it is closed.
  void Open(Annotations annotations);
  // The recorder is not touched after this has returned.
  void Close() { Close(false); }
  // Once, after it has closed.
  Recording Take();

  // A log for the calling thread, which the window keeps when that thread exits. Null if closed.
  std::shared_ptr<ThreadLog> Join();
  // Counts a log's memory, and closes the window when that passes the limit.
  void Charge(size_t bytes);

 private:
  Window(Recorder& recorder, uint64_t memory_limit, std::function<void()> on_closed)
      : recorder_(recorder), memory_limit_(memory_limit), on_closed_(std::move(on_closed)) {}

  void Close(bool out_of_memory);
  void ReadClocks();

  Recorder& recorder_;
  const uint64_t memory_limit_;
  std::atomic<uint64_t> memory_ = 0;

  std::mutex mutex_;
  std::function<void()> on_closed_;
  uint64_t id_ = 0;  // Once it has opened.
  bool closed_ = false;
  Recording recording_;
  std::vector<std::shared_ptr<ThreadLog>> logs_;
};

}  // namespace fleetprof::tracer
