// The JSON files of Google's Application Default Credentials.
#pragma once

#include <string>

#include "store/gcs/oauth.h"

namespace fleetprof::gcs {

// Reads the file anew, and follows the flow of its "type". Errors do not name the file.
absl::StatusOr<Token> TokenFromFile(const std::string& path);

}  // namespace fleetprof::gcs
