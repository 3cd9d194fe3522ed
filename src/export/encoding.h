// What each format of an export has to spell.
#pragma once

#include <memory>
#include <vector>

#include "base/byte_buffer.h"
#include "export/trace_export.h"

namespace fleetprof {

// Perfetto counts in nanoseconds. Rounding both ends of an event here keeps it inside its parent
// and clear of its neighbours, which rounding its start and duration there would not.
inline int64_t NearestNs(Picos time) { return (time + (time < -500 ? -499 : 500)) / 1000; }

// A track's chosen events, spread over threads.
struct ThreadedTrack {
  static constexpr uint32_t kLeftOut = UINT32_MAX;
  static constexpr size_t kBlockEvents = 1 << 15;

  const Plane& plane;
  const Track& track;
  size_t plane_index;
  size_t track_index;
  int64_t shift_ns;

  Column<uint32_t> lanes;  // Each event's thread, counted from `first_thread`.
  size_t threads = 0;
  size_t events = 0;
  std::vector<size_t> blocks;  // The first event of each stretch that is written as one task.

  int64_t process = 0;
  std::optional<std::string> process_name;  // Only for the first track of a process.
  int64_t first_thread = 0;

  size_t EndOf(size_t block) const { return std::min(blocks[block] + kBlockEvents, track.size()); }
  std::string ThreadName(size_t lane) const;
};

// One task's bytes, which go out in pieces.
class BlockOutput : public ByteBuffer {
 public:
  // Call it between two records.
  absl::Status FlushIfFull() { return size() < kPieceBytes ? absl::OkStatus() : Flush(); }
  absl::Status Flush() {
    absl::Status status = size() == 0 ? absl::OkStatus() : sink(view());
    Clear();
    return status;
  }

  ByteSink sink;

 private:
  // Perfetto wants compressed packets of under 512 KiB.
  static constexpr size_t kPieceBytes = 384 << 10;
};

class TrackEncoder {
 public:
  virtual ~TrackEncoder() = default;

  // Several threads call it at once. Block 0 also describes the threads.
  virtual absl::Status WriteBlock(size_t block, ArgumentReader& arguments,
                                  BlockOutput& out) const = 0;
};

class TraceEncoding {
 public:
  virtual ~TraceEncoding() = default;

  virtual std::string Head() const = 0;
  // `track` must outlive the result.
  virtual absl::StatusOr<std::unique_ptr<TrackEncoder>> For(const ThreadedTrack& track,
                                                            ArgumentReader& arguments) const = 0;
  // A piece of a block, as the file holds it.
  virtual std::string Wrap(std::string_view piece) const = 0;
  virtual std::string Tail(std::span<const std::string> problems) const = 0;
};

std::unique_ptr<TraceEncoding> ChromeJsonEncoding();
std::unique_ptr<TraceEncoding> PerfettoEncoding();

// What stands for a binary argument.
std::string DescribeBinary(const ArgumentView::Binary& binary);

}  // namespace fleetprof
