#pragma once

#include <deque>
#include <span>
#include "import/chrome/event.h"

namespace fleetprof {

// A trace has a few dozen shapes of event, which repeat all but their values byte for byte. So an
// event of a known shape is read by comparing the text between its values, with no look at its
// keys.
class EventShapes {
 public:
  // As ReadEvent, for a `text` that begins with the event. False if it is not of a known shape.
  template <typename Arguments>
  [[gnu::always_inline]] bool Read(std::string_view text, ChromeEvent& event,
                                   Arguments& arguments) const {
    JsonCursor cursor(text);
    for (const Joint* joint = nullptr;;) {
      joint = joint == nullptr ? first_ : joint->first_next;
      RawJson value;
      for (const JsonCursor before = cursor;; joint = joint->rival, cursor = before) {
        if (joint == nullptr) return false;
        value.kind = joint->then.value.kind;
        if (cursor.TakeText(joint->text) && (joint->ends_event || cursor.ReadExpected(value)))
          break;
      }
      if (joint->ends_event) break;
      if (joint->then.field != nullptr) event.*joint->then.field = value.raw;
      if (joint->then.is_wanted_argument) arguments.Add(joint->then.key, value);
    }
    event.text = {text.data(), cursor.position()};
    return cursor.IsAfterElement();
  }

  // From an event and the values that ReadEvent found in it. Its text must outlive this.
  void Learn(std::string_view event, std::span<const EventValue> values);

 private:
  // The text between two values, with their quotes. The joints of all shapes make a tree.
  struct Joint {
    std::string_view text;
    bool ends_event;
    EventValue then;
    Joint* first_next = nullptr;
    Joint* rival = nullptr;  // It may stand in this one's place.
  };

  std::deque<Joint> joints_;
  Joint* first_ = nullptr;
};

}  // namespace fleetprof
