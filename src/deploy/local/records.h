// The viewers and tunnels that run in the background, each with a file and a log under the user's
// state directory. docs/instances.md gives the format.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <vector>

#include "base/process.h"
#include "deploy/provider.h"

namespace fleetprof::deploy {

struct Record {
  std::string key;    // The file's name, without its ending.
  Instance instance;  // The viewer, or what the tunnel leads to; its URL is the local one.
  std::string scope;  // The project or cluster, if the user named one.
  ProcessIdentity process;
  bool readable = true;  // If not, only the key is known.
};

class Records {
 public:
  // `kind` names the folder.
  Records(const std::string& kind, ProviderContext context);

  absl::StatusOr<std::vector<Record>> All() const;

  // Looks at what the process has printed, and may complete the record. True once it is up.
  using Readiness = std::function<absl::StatusOr<bool>(const std::string& log, Record& record)>;

  // Starts `command` in the background, records it, and waits until it is up. If it fails, takes
  // too long or is interrupted, nothing is left. ALREADY_EXISTS if the key's process is running.
  absl::StatusOr<Record> Launch(Record record, const Subprocess& command,
                                std::chrono::milliseconds timeout, const Readiness& is_up) const;

  // Ends its process, if that still runs, and removes its files.
  absl::Status Remove(const Record& record) const;

 private:
  std::string PathOf(const Record& record, std::string_view ending) const;
  Record Read(const std::string& key) const;
  absl::Status Write(const Record& record) const;
  absl::StatusOr<Record> Start(Record record, const Subprocess& command) const;
  absl::Status Await(Record& record, const Subprocess& command, std::chrono::milliseconds timeout,
                     const Readiness& is_up) const;

  std::string folder_;
  ProviderContext context_;
};

}  // namespace fleetprof::deploy
