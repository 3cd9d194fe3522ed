#pragma once

#include <string>
#include <vector>

#include "session/discovery/discovery.h"

namespace fleetprof::test {

// "session: host host" for each.
inline std::vector<std::string> SessionsUnder(const Location& root) {
  const Listing listing = FindSessions(root).value();
  std::vector<std::string> lines;
  for (const ListedSession& session : listing.sessions) {
    lines.push_back(session.name + ":");
    for (const HostFile& file : session.files) lines.back() += " " + file.host;
  }
  return lines;
}

}  // namespace fleetprof::test
