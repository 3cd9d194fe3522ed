// The sessions that a watch has stored. Each has a receipt in the watch's folder that lists its
// files, and nothing without a receipt is ever deleted.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "session/session.h"

namespace fleetprof::watch {

class KeptSessions {
 public:
  // Removes what a killed watcher had begun to store or to delete.
  static absl::StatusOr<KeptSessions> Open(const Location& log_directory,
                                           const Location& watch_folder);

  Location FolderOf(const std::string& name) const;
  uint64_t bytes() const;
  // Whether it has been deleted, by anyone.
  bool IsGone(const std::string& name) const;

  // Stores an ordinary session, named after the time, and returns its name. It first deletes the
  // oldest that are not `spared`, until all fit in `most_bytes`. RESOURCE_EXHAUSTED if that cannot
  // make room, and then nothing is deleted.
  absl::StatusOr<std::string> Keep(const Session::HeldFiles& files, int64_t unix_ns,
                                   uint64_t most_bytes, const std::set<std::string>& spared);
  absl::Status Trim(uint64_t most_bytes, const std::set<std::string>& spared);

 private:
  struct Receipt {
    std::string session;
    int64_t unix_ns = 0;
    std::map<std::string, uint64_t> sizes;  // By the file's name.

    uint64_t bytes() const;
  };

  KeptSessions(Location log_directory, Location receipts)
      : log_directory_(std::move(log_directory)), receipts_(std::move(receipts)) {}

  static absl::StatusOr<Receipt> ReadReceipt(const Location& file);
  Location ReceiptFile(const Receipt& receipt, bool is_whole) const;
  absl::Status WriteReceipt(const Receipt& receipt, bool is_whole) const;
  absl::Status Discard(const Receipt& unfinished) const;

  Location log_directory_;
  Location receipts_;
  std::vector<Receipt> kept_;  // Oldest first.
};

}  // namespace fleetprof::watch
