// Writes traces in the formats that Perfetto opens.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "base/problem.h"
#include "model/trace.h"
#include "store/gzip.h"

namespace fleetprof {

// Takes the next bytes of a file, from one thread at a time. An error ends the writing.
using ByteSink = std::function<absl::Status(std::string_view bytes)>;

struct ExportFormat {
  enum Kind { kChromeJson, kPerfetto };

  // As the ending of a file's name asks. JSON unless it asks for something else.
  static ExportFormat OfName(std::string_view name);

  Kind kind = kChromeJson;
  bool is_gzipped = false;
};

struct ChosenTrack {
  size_t plane;
  size_t track;
  std::function<bool(size_t event)> is_wanted;
};

class TraceEncoding;

// A plane becomes a process, and a track a thread: several if events overlap without nesting, which
// Perfetto would drop. They are shown in the order given, and left out if they get no event.
// The bytes do not depend on the number of threads that make them.
class TraceExport {
 public:
  TraceExport(ExportFormat format, ByteSink sink);
  ~TraceExport();

  // `shift_ns` is added to every time. A plane's tracks must be neighbours.
  absl::Status AddHost(std::string_view name, const Trace& trace, int64_t shift_ns,
                       std::span<const ChosenTrack> tracks);

  // The problems go into the file, so that whoever opens it learns what it lacks.
  absl::Status Finish(std::span<const Problem> problems);

  uint64_t events_written() const { return events_written_; }

 private:
  struct Piece;
  Piece Pack(std::string bytes) const;
  absl::Status Write(Piece piece, bool is_last = false);

  const std::unique_ptr<const TraceEncoding> encoding_;
  const ByteSink sink_;
  std::optional<Gzip> gzip_;
  bool has_begun_ = false;
  // Processes and threads share one count, since readers take their ids for a kernel's.
  int64_t last_id_ = 0;
  uint64_t events_written_ = 0;
};

}  // namespace fleetprof
