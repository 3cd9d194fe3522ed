// AWS Signature Version 4. It is done here because libcurl 7.88 signs a URL as it is typed.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "store/http_client.h"
#include "store/s3/address.h"
#include "store/s3/credentials.h"

namespace fleetprof::s3 {

using Fields = std::map<std::string, std::string>;

struct UnsignedRequest {
  std::string method;
  Address address;
  Fields query;    // Not encoded. Names need no encoding.
  Fields headers;  // Names are in lower case, and values have no blanks to fold.
  std::string_view body;
};

// The request as it is sent, with all its headers and its body under the signature. Anonymous
// credentials leave it unsigned.
HttpRequest Sign(UnsignedRequest request, const Credentials& credentials, std::string_view service,
                 std::string_view region, absl::Time now);

}  // namespace fleetprof::s3
