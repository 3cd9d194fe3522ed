// The escaping of URLs and forms.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace fleetprof {

// Escapes every byte but A-Z a-z 0-9 - . _ ~ and those in `keep`, in upper-case hex.
std::string PercentEncode(std::string_view text, std::string_view keep = {});

// "a=1&b=2", in the order given, for a query or a form.
std::string EncodeParameters(const std::vector<std::pair<std::string, std::string>>& parameters);

// Undoes %XX, and takes "+" for a space. A malformed escape stays as it is.
std::string DecodeParameter(std::string_view encoded);

}  // namespace fleetprof
