#include "capture/client/trace_facts.h"

#include <algorithm>
#include <map>
#include <protozero/types.hpp>
#include <protozero/varint.hpp>
#include <string_view>

#include "base/text.h"
#include "proto/profiler_service.pb.h"

namespace fleetprof {
namespace {

// The fields of an XSpace. All are length-delimited.
constexpr uint64_t kPlaneField = 1;
constexpr uint64_t kErrorField = 2;
constexpr uint64_t kWarningField = 3;

constexpr std::string_view kEnvironmentPlaneName = "Task Environment";

std::optional<RecordedWindow> WindowInPlane(const std::string& bytes) {
  proto::EnvironmentPlane plane;
  if (!plane.ParseFromString(bytes) || plane.name() != kEnvironmentPlaneName) return std::nullopt;
  std::map<std::string, uint64_t> values;
  for (const proto::EnvironmentPlane::Stat& stat : plane.stats()) {
    const auto named = plane.stat_metadata().find(stat.metadata_id());
    if (named != plane.stat_metadata().end()) values[named->second.name()] = stat.uint64_value();
  }
  return WindowBetween(values["profile_start_time"], values["profile_stop_time"]);
}

}  // namespace

std::optional<RecordedWindow> WindowBetween(uint64_t start_ns, uint64_t stop_ns) {
  // Far enough for any clock, and sums of such times do not overflow.
  constexpr uint64_t kLatestNs = INT64_MAX / 2;
  if (start_ns == 0 || start_ns > stop_ns || stop_ns > kLatestNs) return std::nullopt;
  const std::chrono::system_clock::time_point epoch;
  return RecordedWindow{epoch + std::chrono::nanoseconds(start_ns),
                        epoch + std::chrono::nanoseconds(stop_ns)};
}

TraceFacts ReadTraceFacts(uint64_t size, const ReadBytes& read) {
  // No real file comes near these, which keep any other from being read whole.
  constexpr int kMostFields = 1024;
  constexpr uint64_t kLargestPayload = 1 << 20;
  // Enough for a field's header, and then a plane's id and name.
  constexpr uint64_t kHeadSize = 64;

  TraceFacts facts;
  uint64_t offset = 0;
  for (int fields = 0; fields < kMostFields && offset < size; ++fields) {
    std::string head(std::min(kHeadSize, size - offset), '\0');
    if (!read(offset, head).ok()) break;
    const char* next = head.data();
    uint64_t tag = 0;
    uint64_t length = 0;
    try {
      tag = protozero::decode_varint(&next, head.data() + head.size());
      length = protozero::decode_varint(&next, head.data() + head.size());
    } catch (const protozero::exception&) {
      break;
    }
    const uint64_t begin = offset + (next - head.data());
    const auto type = static_cast<protozero::pbf_wire_type>(tag & 7);
    if (type != protozero::pbf_wire_type::length_delimited || length > size - begin) break;
    offset = begin + length;

    const uint64_t field = tag >> 3;
    const bool is_environment =
        field == kPlaneField && head.find(kEnvironmentPlaneName) != head.npos;
    const bool wanted = is_environment || field == kErrorField || field == kWarningField;
    if (!wanted || length > kLargestPayload) continue;
    std::string payload(length, '\0');
    if (!read(begin, payload).ok()) break;
    if (!is_environment) {
      (field == kErrorField ? facts.errors : facts.warnings).push_back(ToValidUtf8(payload));
    } else if (!facts.window) {
      facts.window = WindowInPlane(payload);
    }
  }
  return facts;
}

}  // namespace fleetprof
