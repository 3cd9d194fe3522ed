// The fields of tensorflow.profiler.XSpace, each as its number and wire type together.
#pragma once

#include <cstdint>

namespace fleetprof::xspace {

constexpr uint32_t Varint(uint32_t number) { return number << 3; }
constexpr uint32_t Fixed64(uint32_t number) { return number << 3 | 1; }
constexpr uint32_t Bytes(uint32_t number) { return number << 3 | 2; }

inline constexpr uint32_t kSpacePlane = Bytes(1);
inline constexpr uint32_t kSpaceError = Bytes(2);
inline constexpr uint32_t kSpaceWarning = Bytes(3);
inline constexpr uint32_t kSpaceHostname = Bytes(4);
// Not in the schema: it is only in the XSpaces that fleetprof makes of other forms.
inline constexpr uint32_t kSpaceMergerNote = Bytes(1000);

inline constexpr uint32_t kPlaneName = Bytes(2);
inline constexpr uint32_t kPlaneLine = Bytes(3);
inline constexpr uint32_t kPlaneEventMetadata = Bytes(4);
inline constexpr uint32_t kPlaneStatMetadata = Bytes(5);
inline constexpr uint32_t kPlaneStat = Bytes(6);

inline constexpr uint32_t kLineId = Varint(1);
inline constexpr uint32_t kLineName = Bytes(2);
inline constexpr uint32_t kLineTimestampNs = Varint(3);
inline constexpr uint32_t kLineEvent = Bytes(4);
inline constexpr uint32_t kLineDisplayName = Bytes(11);

// A line's timestamp from here on is Unix time. Below it, it counts from the capture's start.
inline constexpr int64_t kFirstUnixNs = INT64_MAX / 1000;

inline constexpr uint32_t kEventMetadataId = Varint(1);
inline constexpr uint32_t kEventOffsetPs = Varint(2);
inline constexpr uint32_t kEventDurationPs = Varint(3);
inline constexpr uint32_t kEventStat = Bytes(4);
inline constexpr uint32_t kEventOccurrences = Varint(5);

inline constexpr uint32_t kStatMetadataId = Varint(1);
inline constexpr uint32_t kStatDouble = Fixed64(2);
inline constexpr uint32_t kStatUint64 = Varint(3);
inline constexpr uint32_t kStatInt64 = Varint(4);
inline constexpr uint32_t kStatText = Bytes(5);
inline constexpr uint32_t kStatBytes = Bytes(6);
inline constexpr uint32_t kStatReference = Varint(7);
inline constexpr uint32_t kStatCompressedText = Bytes(8);

inline constexpr uint32_t kEntryKey = Varint(1);
inline constexpr uint32_t kEntryValue = Bytes(2);

// Of XEventMetadata; XStatMetadata has the id and the name under the same numbers.
inline constexpr uint32_t kMetadataId = Varint(1);
inline constexpr uint32_t kMetadataName = Bytes(2);
inline constexpr uint32_t kMetadataDisplayName = Bytes(4);
inline constexpr uint32_t kMetadataStat = Bytes(5);

}  // namespace fleetprof::xspace
