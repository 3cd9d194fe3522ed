#include "capture/write_probe.h"

#include <absl/strings/str_replace.h>
#include <unistd.h>

#include <array>

#include "store/schemes/store_for.h"

namespace fleetprof {

absl::StatusOr<WriteProbe> ProbeWriting(const Location& folder) {
  // It has content because a full disk allows an empty file.
  constexpr std::array<std::string_view, 1> kContent = {"probe"};
  Store& store = StoreFor(folder);
  const Location file = folder.Child(RandomPartialName());
  const absl::Status created = store.Create(file, kContent);
  if (created.ok()) return WriteProbe{store.Remove(file)};
  // The user asked about the folder, and has never heard of this file.
  return absl::Status(created.code(),
                      absl::StrReplaceAll(created.message(), {{file.text(), folder.text()}}));
}

Location NearestExisting(Location location) {
  while (access(location.text().c_str(), F_OK) != 0 && location != location.Parent()) {
    location = location.Parent();
  }
  return location;
}

}  // namespace fleetprof
