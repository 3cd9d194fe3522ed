// An XSpace in memory, split into its fields. Views point into the bytes that were given.
// Malformed bytes throw protozero::exception.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "import/xplane/xspace_messages.h"

namespace fleetprof::xspace {

// The plane that holds the capture's start and stop, under these names.
inline constexpr std::string_view kEnvironmentPlane = "Task Environment";
inline constexpr std::string_view kStartTimeStat = "profile_start_time";
inline constexpr std::string_view kStopTimeStat = "profile_stop_time";

// The payloads of the fields of `message` that have that key.
std::vector<std::string_view> FieldsOf(std::string_view message, uint32_t key);

// The last of them, or nothing.
std::string_view FieldOf(std::string_view message, uint32_t key);

// The value of a varint field, or 0.
int64_t IntegerOf(std::string_view message, uint32_t key);

// The Unix time in nanoseconds that the plane has under `stat_name`, if it is the environment.
std::optional<int64_t> RecordedTime(std::string_view plane, std::string_view stat_name);

}  // namespace fleetprof::xspace
