// What threads write while they are recorded. It never leaves the process.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "fleetprof/annotations.h"

namespace fleetprof::tracer {

// The wall clock may jump, so it is read only once for each window.
inline int64_t SteadyNs() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// Longer text is cut, and ends in "...".
inline constexpr size_t kMostTextBytes = UINT16_MAX;

// Each record is its tag and then its fields, with no padding. Text is its size in two bytes, and
// then itself. A thread's events are numbered in the order of their kBegin.
enum class Record : uint8_t {
  kBegin,     // Kind, name, time.
  kEnd,       // Index, time. Of this thread's event.
  kEndOther,  // Thread, index, time.
  kEndEarly,  // Name, time. Of an event that began before the window.
  kCount,     // Name, double, time.
  // Arguments: thread, index, name, value.
  kSigned,
  kUnsigned,
  kReal,
  kText,
};

template <typename Value>
inline constexpr Record kRecordOf = Record::kText;
template <>
inline constexpr Record kRecordOf<int64_t> = Record::kSigned;
template <>
inline constexpr Record kRecordOf<uint64_t> = Record::kUnsigned;
template <>
inline constexpr Record kRecordOf<double> = Record::kReal;

template <typename Field>
constexpr size_t SizeOf(const Field&) {
  return sizeof(Field);
}

inline size_t SizeOf(std::string_view text) {
  return sizeof(uint16_t) + std::min(text.size(), kMostTextBytes);
}

template <typename Field>
void Put(char*& at, const Field& field) {
  std::memcpy(at, &field, sizeof field);
  at += sizeof field;
}

inline void Put(char*& at, std::string_view text) {
  const size_t size = text.copy(at + sizeof(uint16_t), kMostTextBytes);
  Put(at, static_cast<uint16_t>(size));
  at += size;
  if (size < text.size()) std::memset(at - 3, '.', 3);
}

// Takes fields from the front of whole records.
class RecordReader {
 public:
  explicit RecordReader(std::string_view records) : rest_(records) {}

  bool AtEnd() const { return rest_.empty(); }

  template <typename Field>
  Field Take() {
    Field field;
    std::memcpy(&field, rest_.data(), sizeof field);
    rest_.remove_prefix(sizeof field);
    return field;
  }

  std::string_view TakeText() {
    const size_t size = Take<uint16_t>();
    const std::string_view text = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return text;
  }

 private:
  std::string_view rest_;
};

}  // namespace fleetprof::tracer
