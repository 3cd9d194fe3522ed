#include "import/xplane/capture_window.h"

#include <algorithm>

#include "import/xplane/field_cursor.h"
#include "import/xplane/riegeli_framing.h"
#include "import/xplane/riegeli_records.h"
#include "import/xplane/xspace_parts.h"

namespace fleetprof {
namespace xspace {
namespace {

// From the earliest start to the latest stop that it is shown.
class WindowFinder {
 public:
  void AddRecordedTimes(std::string_view plane) {
    start_ = std::min(start_, RecordedTime(plane, kStartTimeStat).value_or(INT64_MAX));
    stop_ = std::max(stop_, RecordedTime(plane, kStopTimeStat).value_or(0));
  }

  // A continuous capture's records may have no recorded times, and Unix time on their lines.
  void AddEventTimes(std::string_view plane) {
    for (const std::string_view line : FieldsOf(plane, kPlaneLine)) {
      const int64_t line_ns = IntegerOf(line, kLineTimestampNs);
      if (line_ns < kFirstUnixNs || line_ns > INT64_MAX - 2 * kFirstUnixNs) continue;
      for (const std::string_view event : FieldsOf(line, kLineEvent)) {
        const int64_t start = line_ns + IntegerOf(event, kEventOffsetPs) / 1000;
        start_ = std::min(start_, start);
        stop_ = std::max(stop_, start + IntegerOf(event, kEventDurationPs) / 1000);
      }
    }
  }

  std::optional<CaptureWindow> Window() const {
    if (start_ <= 0 || start_ == INT64_MAX) return std::nullopt;
    return CaptureWindow{start_, stop_ >= start_ ? stop_ : 0};
  }

 private:
  int64_t start_ = INT64_MAX;
  int64_t stop_ = 0;
};

// Profilers write the environment last. Finding it there spares a bucket a request for each plane.
absl::Status SearchEnd(const FileReader& file, WindowFinder& finder) {
  constexpr uint64_t kTailSize = 8 << 10;
  constexpr size_t kLongestPlaneHead =
      16;  // Its key, length and id, and the name's key and length.
  const uint64_t tail_begin = file.size() - std::min(file.size(), kTailSize);
  FP_ASSIGN_OR_RETURN(const std::string_view tail,
                      ReadIntoScratch(file, {tail_begin, file.size()}));
  const size_t name = tail.rfind(kEnvironmentPlane);
  if (name == tail.npos) return absl::OkStatus();
  for (size_t at = name - std::min(name, kLongestPlaneHead); at < name; ++at) {
    if (tail[at] != static_cast<char>(kSpacePlane)) continue;
    try {
      // Only from the start of a true field does the rest parse to the very end.
      for (const std::string_view plane : FieldsOf(tail.substr(at), kSpacePlane)) {
        finder.AddRecordedTimes(plane);
      }
    } catch (const protozero::exception&) {
      continue;
    }
  }
  return absl::OkStatus();
}

absl::Status SearchPlanes(const FileReader& file, WindowFinder& finder) {
  // No real file comes near these, which keep any other from being read whole.
  constexpr int kMostFields = 1024;
  constexpr uint64_t kLargestEnvironment = 1 << 20;
  constexpr size_t kHeadSize = 64;
  FieldCursor space(file, {0, file.size()}, kHeadSize);
  for (int fields = 0; fields < kMostFields && !finder.Window() && space.Next(); ++fields) {
    const Extent plane = space.payload();
    if (space.key() != kSpacePlane || plane.size() > kLargestEnvironment) continue;
    // Only its id comes before a plane's name.
    FP_ASSIGN_OR_RETURN(
        const std::string_view head,
        ReadIntoScratch(file, {plane.begin, std::min(plane.end, plane.begin + kHeadSize)}));
    if (head.find(kEnvironmentPlane) != head.npos) finder.AddRecordedTimes(space.ReadPayload());
  }
  return space.status();
}

absl::Status SearchRecords(const FileReader& file, WindowFinder& finder) {
  constexpr uint64_t kLargestChunk = 8 << 20;
  const absl::Status status =
      riegeli::VisitOuterRecords(file, kLargestChunk, [&](std::string_view record) {
        for (const std::string_view plane : FieldsOf(record, kSpacePlane)) {
          finder.AddRecordedTimes(plane);
          finder.AddEventTimes(plane);
        }
        return absl::OkStatus();
      });
  // Loading the file will say what is wrong with it.
  const bool is_refused = absl::IsUnimplemented(status) || absl::IsResourceExhausted(status);
  return is_refused || (status.ok() && !finder.Window()) ? DamagedAt(0) : status;
}

}  // namespace
}  // namespace xspace

bool MayOverlap(const CaptureWindow& a, const CaptureWindow& b) {
  constexpr int64_t kClockSlackNs = 100'000'000;
  const auto ends_before = [](const CaptureWindow& first, const CaptureWindow& second) {
    return second.start_unix_ns - std::max(first.start_unix_ns, first.stop_unix_ns) > kClockSlackNs;
  };
  return !ends_before(a, b) && !ends_before(b, a);
}

absl::StatusOr<std::optional<CaptureWindow>> ReadCaptureWindow(const FileReader& file) {
  xspace::WindowFinder finder;
  absl::Status status = file.size() == 0 ? DamagedAt(0) : absl::OkStatus();
  try {
    // A Riegeli file's last record may pass for the end of an XSpace.
    if (HasAnySuffix(file.info().location.Name(), {".pb", ".pb.gz", ".pb.zst"})) {
      status.Update(xspace::SearchEnd(file, finder));
    }
    if (status.ok() && !finder.Window()) {
      FP_ASSIGN_OR_RETURN(const bool is_riegeli, riegeli::HasSignature(file));
      status =
          is_riegeli ? xspace::SearchRecords(file, finder) : xspace::SearchPlanes(file, finder);
    }
  } catch (const protozero::exception&) {
    status = DamagedAt(0);
  }
  const bool is_damaged = absl::IsDataLoss(status) || absl::IsOutOfRange(status);
  if (!status.ok() && !is_damaged) return status;
  if (is_damaged && !finder.Window()) return absl::DataLossError("it is cut off or damaged");
  return finder.Window();
}

}  // namespace fleetprof
