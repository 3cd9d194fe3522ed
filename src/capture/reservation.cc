#include "capture/reservation.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <chrono>
#include <csignal>
#include <filesystem>

#include "base/this_machine.h"
#include "store/leftovers.h"
#include "store/schemes/store_for.h"

namespace fleetprof {
namespace {

constexpr std::string_view kReservationName = ".fleetprof-capturing";

// A reservation is this text and a process id. It names the one place where that id has a meaning.
std::string ReservationPrefix() {
  std::error_code ignored;
  return fmt::format("A capture is filling this folder.\nboot {} {} process ", BootId(),
                     std::filesystem::read_symlink("/proc/self/ns/pid", ignored).string());
}

bool HolderHasEnded(const FileInfo& reservation) {
  const std::string prefix = ReservationPrefix();
  constexpr size_t kMostDigits = 10;
  if (BootId().empty() || reservation.size > prefix.size() + kMostDigits) return false;
  const auto reader = StoreFor(reservation.location).OpenInPlace(reservation);
  std::string text(reservation.size, '\0');
  if (!reader.ok() || !(*reader)->ReadAt(0, text).ok() || !text.starts_with(prefix)) return false;
  pid_t holder = 0;
  std::from_chars(text.data() + prefix.size(), text.data() + text.size(), holder);
  return holder > 0 && kill(holder, 0) != 0 && errno == ESRCH;
}

// Returns whether it was abandoned.
bool ReleaseIfAbandoned(const FileInfo& reservation) {
  if (!IsLongAbandoned(reservation.modified_unix_ns) && !HolderHasEnded(reservation)) return false;
  // Another capture may have found the same, and hold the folder by now.
  const absl::StatusOr<FileInfo> now = StoreFor(reservation.location).Stat(reservation.location);
  if (!now.ok() || now->version != reservation.version) return true;
  const Location folder = reservation.location.Parent();
  if (!folder.InBucket()) RemovePartialFiles(folder, Abandoned::kAll);
  ReleaseFolder(folder);
  return true;
}

}  // namespace

absl::Status HoldFolder(const Location& folder) {
  const std::string text = fmt::format("{}{}\n", ReservationPrefix(), getpid());
  const std::array<std::string_view, 1> content = {text};
  const Location file = folder.Child(kReservationName);
  Store& store = StoreFor(file);
  absl::Status created = store.Create(file, content);
  if (absl::IsAlreadyExists(created)) {
    const absl::StatusOr<FileInfo> held = store.Stat(file);
    if (held.ok() && ReleaseIfAbandoned(*held)) created = store.Create(file, content);
  }
  if (!absl::IsAlreadyExists(created)) return created;
  return absl::AlreadyExistsError(
      fmt::format("another capture is using {}: choose another name. If that capture was "
                  "killed, delete {} in it",
                  folder.text(), kReservationName));
}

void ReleaseFolder(const Location& folder) {
  Store& store = StoreFor(folder);
  store.Remove(folder.Child(kReservationName)).IgnoreError();
  if (!folder.InBucket()) store.Remove(folder).IgnoreError();
}

void ReleaseAbandonedFolders(const Location& sessions) {
  // Someone is waiting for a capture.
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  const auto release = [&](const ListPage& page) {
    for (const FileInfo& file : page.files) {
      if (file.location.Name() == kReservationName) ReleaseIfAbandoned(file);
    }
    return std::chrono::steady_clock::now() < deadline;
  };
  StoreFor(sessions).List(sessions, {kReservationName}, release).IgnoreError();
}

}  // namespace fleetprof
