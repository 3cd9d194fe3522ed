// Where credentials are looked for: Application Default Credentials in Google's order, then gcloud.
#pragma once

#include "store/gcs/oauth.h"

namespace fleetprof::gcs {

enum class Search {
  kNamedOnly,  // The files, and a metadata server that a variable names.
  kEverywhere,
};

// A new token from the first source that exists. A file that does not work is an error. With no
// source at all the token is anonymous, and its identity says what was tried.
absl::StatusOr<Token> FindDefaultToken(Search search);

}  // namespace fleetprof::gcs
