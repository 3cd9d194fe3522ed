// The events of Chrome's trace format, one at a time.
#pragma once

#include <algorithm>
#include "import/chrome/json_cursor.h"

namespace fleetprof {

// Its fields are as they stand in the text, without quotes, and empty where absent.
struct ChromeEvent {
  std::string_view text;  // From brace to brace.
  char phase = '\0';
  std::string_view category;
  std::string_view name;
  std::string_view process;
  std::string_view thread;
  std::string_view start;  // In microseconds, as is the next.
  std::string_view duration;

  bool is_span() const { return phase == 'X'; }
  bool is_instant() const { return phase == 'i' || phase == 'I'; }
  std::string Name() const { return RawJson{RawJson::Kind::kString, name}.Text(); }
};

// What takes an event's arguments has this one function, and starts empty.
struct NoArguments {
  void Add(std::string_view, const RawJson&) {}
};

struct AllArguments {
  void Add(std::string_view key, const RawJson& value) { list.emplace_back(key, value); }
  std::optional<RawJson> Find(std::string_view key) const;

  std::vector<std::pair<std::string_view, RawJson>> list;
};

// Reads the object that the cursor is at.
template <typename Arguments>
bool ReadEvent(JsonCursor cursor, ChromeEvent& event, Arguments& arguments) {
  cursor.Peek();
  const char* const begin = cursor.position();
  const bool is_read =
      cursor.ForEachMember([&](std::string_view key) __attribute__((always_inline)) {
        RawJson value;
        if (key == "args" && cursor.Peek() == '{') {
          return cursor.ForEachMember([&](std::string_view name) __attribute__((always_inline)) {
            return cursor.Read(value) && (arguments.Add(name, value), true);
          });
        }
        if (!cursor.Read(value)) return false;
        if (key == "ph") event.phase = value.raw.empty() ? '\0' : value.raw[0];
        if (key == "ts") event.start = value.raw;
        if (key == "cat") event.category = value.raw;
        if (key == "pid") event.process = value.raw;
        if (key == "tid") event.thread = value.raw;
        if (key == "dur") event.duration = value.raw;
        if (key == "name") event.name = value.raw;
        return true;
      });
  event.text = {begin, cursor.position()};
  // An event cannot be followed by a key, as an object that a bare quote closed early would be.
  return is_read && (cursor.IsAtSeam() || cursor.Peek() == '{');
}

// Where the first event after the start of `text` seems to begin; else the text's size.
size_t NextEventStart(std::string_view text);

// Where the last event that `text` holds whole begins, unless that is its first.
std::optional<size_t> LastEventStart(std::string_view text);

// Reads the event that `text` begins with, bare quotes and all. `text` should hold no other.
template <typename Arguments>
bool ReadDamagedEvent(std::string_view text, ChromeEvent& event, Arguments& arguments) {
  return ReadEvent(JsonCursor(text, JsonCursor::Quotes::kBare), event = {}, arguments = {});
}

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
  for (size_t reach = text.size();;) {
    JsonCursor cursor(text);
    while (cursor.Take(',')) continue;
    const char first = cursor.Peek();
    text = {cursor.position(), text.end()};
    if (first == ']' && is_last) run.trailer = text.substr(1);
    if (text.empty() || run.trailer) return run;
    ChromeEvent event;
    Arguments arguments;
    const bool is_plain = ReadEvent(JsonCursor(text.substr(0, reach)), event, arguments);
    reach = is_plain ? text.size() : kReachAfterFailure;
    if (!is_plain) [[unlikely]] {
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
