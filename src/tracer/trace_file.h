#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "base/status.h"

namespace fleetprof::tracer {

// Where a trace will be written: <root>/<session>/<host>.xplane.pb.
class TraceFile {
 public:
  // Makes the folder, so that one that cannot be written is known before the window. An empty
  // `host` is this machine.
  static absl::StatusOr<TraceFile> Prepare(const std::string& root, const std::string& session,
                                           std::string host);

  // Returns the path. The file appears whole or not at all, and under "<host>_2" and so on if the
  // name is taken.
  absl::StatusOr<std::string> Write(std::initializer_list<std::string_view> parts) const;

 private:
  TraceFile(std::string folder, std::string host)
      : folder_(std::move(folder)), host_(std::move(host)) {}

  std::string folder_;
  std::string host_;
};

}  // namespace fleetprof::tracer
