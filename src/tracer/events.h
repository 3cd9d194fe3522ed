// Puts a window's records together into events.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "tracer/window.h"

namespace fleetprof::tracer {

// Times are nanoseconds since the window opened. Text lies in the recording.

struct Event {
  enum class Cut : uint8_t { kNo, kAtStart, kAtEnd };

  std::string_view name;
  int64_t begin;
  int64_t end;
  internal::Kind kind;
  Cut cut;
};

struct EventArgument {
  size_t event;
  Argument argument;
};

struct ThreadEvents {
  std::vector<Event> events;             // In order of their starts, parents first.
  std::vector<EventArgument> arguments;  // In order of their events.
};

struct Reading {
  std::string_view counter;
  int64_t time;
  double value;
};

struct Events {
  std::vector<ThreadEvents> threads;  // Beside those of the recording.
  std::vector<Reading> readings;      // In order of time.

  bool empty() const;
};

Events EventsOf(const Recording& recording);

}  // namespace fleetprof::tracer
