// Goes through a run of a Chrome trace's events, and finds where they begin.
#pragma once

#include <algorithm>
#include "import/chrome/event_shapes.h"

namespace fleetprof {

// Where the first event after the start of `text` seems to begin; else the text's size.
size_t NextEventStart(std::string_view text);

// Where the last event that `text` holds whole begins, unless that is its first.
std::optional<size_t> LastEventStart(std::string_view text);

struct EventRun {
  uint64_t skipped = 0;  // Events that could not be read.
  // What follows the bracket that ends the events, if the text reaches that.
  std::optional<std::string_view> trailer;
};

// Calls `visit(event, arguments)` for each event of `text`, which begins at one. After one that
// cannot be read, it goes on with the next. Only the `last` text of a file can end its events.
template <typename Arguments, typename Visit>
EventRun ForEachEvent(std::string_view text, bool is_last, const Visit& visit) {
  // A broken event is read on to the end of the text, so a run of them is given less of it.
  constexpr size_t kReachAfterFailure = 4 << 10;
  EventRun run;
  EventShapes shapes;
  std::vector<EventValue> values;
  for (size_t reach = text.size();;) {
    JsonCursor cursor(text);
    while (cursor.Take(',')) continue;
    const char first = cursor.Peek();
    text = {cursor.position(), text.end()};
    if (first == ']' && is_last) run.trailer = text.substr(1);
    if (text.empty() || run.trailer) return run;
    ChromeEvent event;
    Arguments arguments;
    if (shapes.Read(text.substr(0, reach), event, arguments)) [[likely]] {
      reach = text.size();
    } else if (values.clear();
               ReadEvent(JsonCursor(text.substr(0, reach)), event = {}, arguments = {}, &values)) {
      shapes.Learn(event.text, values);
      reach = text.size();
    } else {
      reach = kReachAfterFailure;
      const size_t next = NextEventStart(text);
      if (!ReadDamagedEvent(text.substr(0, next), event, arguments)) {
        ++run.skipped;
        text.remove_prefix(next);
        continue;
      }
    }
    text.remove_prefix(event.text.size());
    visit(event, arguments);
  }
}

}  // namespace fleetprof
