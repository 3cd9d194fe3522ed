// The folder that one capture fills.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/status.h"
#include "store/location.h"

namespace fleetprof {

// INVALID_ARGUMENT unless `name` is one part of a path, which every tool will list.
absl::Status CheckSessionName(std::string_view name);

// "session_2026_12_25_10_00_00", in local time.
std::string SessionNameAt(int64_t unix_ns, std::string_view prefix = "session");

// LOGDIR/plugins/profile/NAME, known to be writable and to hold no profile, and kept from other
// captures for the life of this object by a hidden file in it. An identity that may not delete does
// without that file, which would block the name for good.
class SessionFolder {
 public:
  // ALREADY_EXISTS if the folder has a profile, or another capture has it.
  static absl::StatusOr<SessionFolder> Reserve(const Location& log_directory,
                                               const std::string& name);

  // Takes the first free one of NAME, NAME_2, NAME_3 and so on.
  static absl::StatusOr<SessionFolder> ReserveFirstFree(const Location& log_directory,
                                                        const std::string& name);

  SessionFolder(SessionFolder&& other) noexcept;
  SessionFolder& operator=(SessionFolder&&) = delete;

  // Removes the folder if nothing was stored.
  ~SessionFolder();

  const Location& location() const { return location_; }

 private:
  SessionFolder(Location location, bool reserved)
      : location_(std::move(location)), reserved_(reserved) {}

  Location location_;
  bool reserved_;
};

}  // namespace fleetprof
