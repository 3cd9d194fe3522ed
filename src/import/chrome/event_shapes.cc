#include "import/chrome/event_shapes.h"

namespace fleetprof {

void EventShapes::Learn(std::string_view event, std::span<const EventValue> values) {
  // Else events whose keys all differ would take quadratic time.
  constexpr size_t kMostRivals = 16;
  Joint** place = &first_;
  const char* from = event.data();
  for (size_t i = 0; i <= values.size(); ++i) {
    const bool is_last = i == values.size();
    const Joint wanted{{from, is_last ? event.end() : values[i].value.raw.data()},
                       is_last,
                       is_last ? EventValue() : values[i]};
    const auto is_same = [&](const Joint& known) {
      return known.text == wanted.text && known.then.value.kind == wanted.then.value.kind;
    };
    for (size_t rivals = 0; *place != nullptr && !is_same(**place); place = &(*place)->rival) {
      if (++rivals == kMostRivals) return;
    }
    if (*place == nullptr) *place = &joints_.emplace_back(wanted);
    place = &(*place)->first_next;
    if (!is_last) from = values[i].value.raw.end();
  }
}

}  // namespace fleetprof
