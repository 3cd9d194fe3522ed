// The numbers of the fields of Perfetto's trace.proto that an export uses.
#pragma once

#include <cstdint>

namespace fleetprof::perfetto {

// Trace
inline constexpr uint32_t kPacket = 1;
// TracePacket
inline constexpr uint32_t kChromeEvents = 5;
inline constexpr uint32_t kClockSnapshot = 6;
inline constexpr uint32_t kTimestamp = 8;
inline constexpr uint32_t kSequenceId = 10;
inline constexpr uint32_t kTrackEvent = 11;
inline constexpr uint32_t kInternedData = 12;
inline constexpr uint32_t kSequenceFlags = 13;
inline constexpr uint32_t kCompressedPackets = 50;
inline constexpr uint32_t kPacketDefaults = 59;
inline constexpr uint32_t kTrackDescriptor = 60;
inline constexpr uint32_t kFirstOnSequence = 87;
// Its sequence flags
inline constexpr uint64_t kStateCleared = 1;
inline constexpr uint64_t kNeedsState = 2;
// TracePacketDefaults
inline constexpr uint32_t kTrackEventDefaults = 11;
inline constexpr uint32_t kTimestampClockId = 58;
// TrackEvent, and TrackEventDefaults
inline constexpr uint32_t kAnnotation = 4;
inline constexpr uint32_t kEventType = 9;
inline constexpr uint32_t kEventNameIid = 10;
inline constexpr uint32_t kTrackUuid = 11;
// Its types
inline constexpr uint64_t kSliceBegin = 1;
inline constexpr uint64_t kSliceEnd = 2;
// DebugAnnotation
inline constexpr uint32_t kAnnotationNameIid = 1;
inline constexpr uint32_t kUintValue = 3;
inline constexpr uint32_t kIntValue = 4;
inline constexpr uint32_t kDoubleValue = 5;
inline constexpr uint32_t kStringValueIid = 17;
// InternedData, and each of its entries
inline constexpr uint32_t kEventNames = 2;
inline constexpr uint32_t kAnnotationNames = 3;
inline constexpr uint32_t kAnnotationStrings = 29;
inline constexpr uint32_t kIid = 1;
inline constexpr uint32_t kInternedText = 2;
// TrackDescriptor
inline constexpr uint32_t kUuid = 1;
inline constexpr uint32_t kProcess = 3;
inline constexpr uint32_t kThread = 4;
// ProcessDescriptor and ThreadDescriptor
inline constexpr uint32_t kPid = 1;
inline constexpr uint32_t kTid = 2;
inline constexpr uint32_t kThreadName = 5;
inline constexpr uint32_t kProcessName = 6;
// ClockSnapshot, and each of its clocks
inline constexpr uint32_t kClock = 1;
inline constexpr uint32_t kClockId = 1;
inline constexpr uint32_t kClockTime = 2;
inline constexpr uint32_t kIsIncremental = 3;
// Their ids: the trace's own clock, and the first that a sequence may define.
inline constexpr uint64_t kBootClock = 6;
inline constexpr uint64_t kSequenceClock = 64;
// ChromeEventBundle, and each of its entries
inline constexpr uint32_t kMetadata = 2;
inline constexpr uint32_t kMetadataName = 1;
inline constexpr uint32_t kMetadataText = 2;

}  // namespace fleetprof::perfetto
