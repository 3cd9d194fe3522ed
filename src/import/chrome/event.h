// One event of Chrome's trace format.
#pragma once

#include "import/chrome/json_cursor.h"

namespace fleetprof {

// Its fields are as they stand in the text, without quotes, and empty where absent.
struct ChromeEvent {
  using Field = std::string_view ChromeEvent::*;

  std::string_view text;  // From brace to brace.
  std::string_view phase;
  std::string_view category;
  std::string_view name;
  std::string_view process;
  std::string_view thread;
  std::string_view start;  // In microseconds, as is the next.
  std::string_view duration;

  // Null for a key that is none of them.
  static Field FieldOf(std::string_view key);

  bool Is(char its_phase) const { return phase.size() == 1 && phase[0] == its_phase; }
  bool is_span() const { return Is('X'); }
  bool is_instant() const { return Is('i') || Is('I'); }
  std::string Name() const { return RawJson{RawJson::Kind::kString, name}.Text(); }
};

// What takes an event's arguments starts empty, and has this one function. It returns false for a
// key that it never wants, and may then be spared that key.
struct NoArguments {
  static bool Add(std::string_view, const RawJson&) { return false; }
};

struct AllArguments {
  bool Add(std::string_view key, const RawJson& value) {
    return list.emplace_back(key, value), true;
  }
  std::optional<RawJson> Find(std::string_view key) const;

  std::vector<std::pair<std::string_view, RawJson>> list;
};

// One value of an event, and where it went.
struct EventValue {
  std::string_view key;
  RawJson value;
  ChromeEvent::Field field = nullptr;
  bool is_wanted_argument = false;
};

// Reads the object that the cursor is at, and adds each of its values to `values`, if given.
template <typename Arguments>
bool ReadEvent(JsonCursor cursor, ChromeEvent& event, Arguments& arguments,
               std::vector<EventValue>* values = nullptr) {
  const auto read = [&](std::string_view key, bool is_argument) {
    EventValue each{key};
    if (!cursor.Read(each.value)) return false;
    each.is_wanted_argument = is_argument && arguments.Add(key, each.value);
    if (!is_argument && (each.field = ChromeEvent::FieldOf(key)) != nullptr)
      event.*each.field = each.value.raw;
    if (values != nullptr) values->push_back(each);
    return true;
  };
  cursor.Peek();
  const char* const begin = cursor.position();
  const bool is_read = cursor.ForEachMember([&](std::string_view key) {
    if (key != "args" || cursor.Peek() != '{') return read(key, false);
    return cursor.ForEachMember([&](std::string_view name) { return read(name, true); });
  });
  event.text = {begin, cursor.position()};
  return is_read && cursor.IsAfterElement();
}

// Reads the event that `text` begins with, bare quotes and all. `text` should hold no other.
template <typename Arguments>
bool ReadDamagedEvent(std::string_view text, ChromeEvent& event, Arguments& arguments) {
  return ReadEvent(JsonCursor(text, JsonCursor::Quotes::kBare), event = {}, arguments = {});
}

}  // namespace fleetprof
