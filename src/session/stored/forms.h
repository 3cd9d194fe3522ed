// The forms of values that several kinds of file hold.
#pragma once

#include "model/activity.h"
#include "model/intervals.h"
#include "session/stored/codec.h"

namespace fleetprof::stored {

template <>
struct Form<Activity> : EnumForm<Activity::kCompile> {};

// By its length, which is shorter to write than its end.
template <>
struct Form<Interval> {
  static void Put(Encoder& out, Interval span) { out.Put(span.begin, span.length()); }
  static void Get(Decoder& in, Interval& span) {
    Picos length = 0;
    in.Get(span.begin, length);
    const bool is_sound = span.begin >= -kMaxPicos && span.begin <= 2 * kMaxPicos && length >= 0 &&
                          length <= 3 * kMaxPicos && length <= 2 * kMaxPicos - span.begin;
    span = in.Require(is_sound) ? Interval{span.begin, span.begin + length} : Interval{};
  }
};

}  // namespace fleetprof::stored
