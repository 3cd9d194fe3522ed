// Where credentials are looked for: Application Default Credentials in Google's order, then gcloud.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "store/gcs/oauth.h"

namespace fleetprof::gcs {

enum class Search {
  kNamedOnly,  // The files, and a metadata server that a variable names.
  kEverywhere,
};

// A new token from the first source that exists. A file that does not work is an error. With no
// source at all the token is anonymous, and its identity says what was tried.
absl::StatusOr<Token> FindDefaultToken(Search search);

inline constexpr std::string_view kMetadataServer = "the metadata server";

// Compute Engine's metadata server, if this machine has one or a variable names one.
std::optional<std::string> MetadataHost(Search search);

// `entry` is a path under /computeMetadata/v1/instance/.
absl::StatusOr<std::string> AskMetadataServer(const std::string& host, const std::string& entry);

}  // namespace fleetprof::gcs
