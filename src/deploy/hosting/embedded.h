// Files that the build puts in the program (cmake/EmbedHosting.cmake).
#pragma once

#include <string_view>

namespace fleetprof::hosting::embedded {

extern const std::string_view kFetchScript;
extern const std::string_view kLauncher;
extern const std::string_view kStartupScript;
// fleetprof's licence, and the notices of what is compiled or linked into it.
extern const std::string_view kNotices;

}  // namespace fleetprof::hosting::embedded
