#include "formats/capture_window.h"

#include <algorithm>

#include "formats/field_cursor.h"
#include "formats/riegeli_records.h"
#include "formats/xspace_parts.h"
#include "store/riegeli_framing.h"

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
    if (start_ <= 0 || start_ > stop_) return std::nullopt;
    return CaptureWindow{start_, stop_};
  }

 private:
  int64_t start_ = INT64_MAX;
  int64_t stop_ = 0;
};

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
  return is_refused ? absl::OkStatus() : status;
}

}  // namespace
}  // namespace xspace

absl::StatusOr<std::optional<CaptureWindow>> ReadCaptureWindow(const FileReader& file) {
  FP_ASSIGN_OR_RETURN(const bool is_riegeli, riegeli::HasSignature(file));
  xspace::WindowFinder finder;
  try {
    const absl::Status status =
        is_riegeli ? xspace::SearchRecords(file, finder) : xspace::SearchPlanes(file, finder);
    if (!status.ok() && !absl::IsDataLoss(status) && !absl::IsOutOfRange(status)) return status;
  } catch (const protozero::exception&) {
    return finder.Window();
  }
  return finder.Window();
}

}  // namespace fleetprof
