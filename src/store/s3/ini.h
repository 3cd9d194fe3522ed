// The INI dialect of AWS's shared files.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"

namespace fleetprof::s3 {

struct IniSection {
  std::string heading;
  // Keys are in lower case. Those indented under a key with no value are "outer.inner".
  std::map<std::string, std::string> settings;
};

// Takes UTF-8, or UTF-16 with its byte order mark, and any line ends. An error gives the number of
// the line and none of its text, which may be a secret.
absl::StatusOr<std::vector<IniSection>> ParseIni(std::string_view bytes);

// `text` without one pair of quotes around the whole of it.
std::string_view Unquote(std::string_view text);

}  // namespace fleetprof::s3
