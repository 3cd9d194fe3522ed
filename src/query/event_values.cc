#include "query/event_values.h"

#include "model/host_model.h"

namespace fleetprof::sql {

std::optional<TypeText> TypeTextOf(int column) {
  switch (column) {
    case kName:
      return TypeText::kName;
    case kKind:
      return TypeText::kKind;
    case kProgram:
      return TypeText::kProgram;
    case kOp:
      return TypeText::kOp;
    case kCategory:
      return TypeText::kCategory;
    case kLongName:
      return TypeText::kLongName;
    default:
      return std::nullopt;
  }
}

std::string_view DeviceOf(const Plane& plane) {
  return plane.kind == Plane::Kind::kHost ? std::string_view() : DeviceName(plane);
}

std::optional<std::string_view> TextValue(const TrackEvents& events, uint32_t type, int column,
                                          std::string& digits) {
  const auto unless_empty = [](std::string_view text) {
    return text.empty() ? std::nullopt : std::optional(text);
  };
  if (const std::optional<TypeText> which = TypeTextOf(column)) {
    const std::string_view text = events.TextOfType(type, *which);
    return column == kName || column == kLongName ? text : unless_empty(text);
  }
  switch (column) {
    case kHost:
      return events.host().name;
    case kDevice:
      return unless_empty(DeviceOf(events.plane()));
    case kTrack:
      return events.track().name;
    case kTrackId:
      return digits = std::to_string(events.track().id);
    default:
      const std::optional<uint64_t> id = events.plane().types[type].program_id;
      if (!id) return std::nullopt;
      return digits = std::to_string(*id);
  }
}

StepFinder::Answer StepFinder::Find(const Steps& steps, Picos time) {
  if (const std::optional<size_t> at = steps.At(time)) {
    return {&steps, {time, steps.list[*at].window.end}, &steps.list[*at]};
  }
  const auto next = std::ranges::partition_point(
      steps.list, [time](const Step& step) { return step.window.begin <= time; });
  return {&steps, {time, next == steps.list.end() ? INT64_MAX : next->window.begin}};
}

}  // namespace fleetprof::sql
