// Writes traces as Chrome's trace event JSON, which Perfetto opens.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "base/problem.h"
#include "model/trace.h"

namespace fleetprof {

// Takes the next bytes of a file. An error ends the writing.
using ByteSink = std::function<absl::Status(std::string_view bytes)>;

// It holds about a megabyte at a time. Processes and threads are shown in the order of the calls.
class ChromeTraceWriter {
 public:
  struct TrackPart {
    const Trace& trace;
    size_t plane;
    size_t track;
    int64_t shift_ns;  // Is added to every time.
    std::function<bool(size_t event)> is_wanted;
  };

  explicit ChromeTraceWriter(ByteSink sink);

  // The tracks that follow belong to it. One that gets no event is left out.
  void BeginProcess(std::string name);

  // A thread; and more of them if events overlap without nesting, which Perfetto would drop.
  absl::Status AddTrack(const TrackPart& part, ArgumentReader& arguments);

  // The problems go into the file, so that whoever opens it learns what it lacks.
  absl::Status Finish(std::span<const Problem> problems);

  uint64_t events_written() const { return events_written_; }

 private:
  int64_t BeginThread(std::string_view name);
  void Describe(std::string_view what, int64_t id, std::string_view name);
  void AddEvent(const TrackPart& part, size_t event, int64_t thread,
                std::span<const ArgumentReader::Entry> arguments);

  ByteSink sink_;
  std::string json_;
  std::string_view separator_ = "\n";
  std::string process_name_;
  int64_t process_ = 0;  // 0 until it has a thread.
  // Processes and threads share one count, since readers take their ids for a kernel's.
  int64_t last_id_ = 0;
  uint64_t events_written_ = 0;
};

}  // namespace fleetprof
