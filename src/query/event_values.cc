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

void StepFinder::Find(const Steps& steps, Picos time) {
  const std::optional<size_t> step = steps.At(time);
  steps_ = &steps;
  number_ = step ? std::optional(steps.list[*step].number) : std::nullopt;
  known_ = {time, step ? steps.list[*step].window.end : time};
}

}  // namespace fleetprof::sql
