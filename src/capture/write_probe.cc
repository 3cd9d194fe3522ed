#include "capture/write_probe.h"

#include <unistd.h>

#include <array>

#include "store/store.h"

namespace fleetprof {

absl::StatusOr<WriteProbe> ProbeWriting(const Location& folder) {
  // It has content because a full disk allows an empty file.
  constexpr std::array<std::string_view, 1> kContent = {"probe"};
  Store& store = StoreFor(folder);
  const Location file = folder.Child(RandomPartialName());
  FP_RETURN_IF_ERROR(store.Create(file, kContent));
  return WriteProbe{file, store.Remove(file)};
}

Location NearestExisting(Location location) {
  while (access(location.text().c_str(), F_OK) != 0 && location != location.Parent()) {
    location = location.Parent();
  }
  return location;
}

}  // namespace fleetprof
