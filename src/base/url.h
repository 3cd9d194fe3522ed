// The escaping of URLs and forms, and their hosts.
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

// Whether a URL's host, with or without its port, is "localhost", "[::1]" or in 127.0.0.0/8.
bool NamesLoopback(std::string_view host);

}  // namespace fleetprof
