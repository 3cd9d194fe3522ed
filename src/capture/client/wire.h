// The profiler service's messages, to and from the library's types.
#pragma once

#include <string>

#include "base/status.h"
#include "fleetprof/remote_profiler_session.h"

namespace fleetprof {

// The entry of `advanced_configuration` that is never sent. With it, JAX 0.12 records in chunks and
// replies with the last one alone, which still states the whole window.
inline constexpr const char* kContinuousProfilingKey = "enable_continuous_profiling";

std::string EncodeProfileRequest(const ProfileRequest& request);
// A ProfileRequest for the shortest window, at once, in which nothing is traced or written.
std::string EncodeClockRequest(std::string_view session_id);
std::string EncodeTerminateRequest(const std::string& session_id);

// Finds the trace in a ProfileResponse without copying or parsing it. Sets no `path_on_server`.
absl::StatusOr<ProfileReply> DecodeProfileResponse(const SharedBytes& message);

}  // namespace fleetprof
