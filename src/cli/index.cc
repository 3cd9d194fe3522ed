#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <memory>

#include "base/progress.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/flag_values.h"
#include "cli/index_job.h"
#include "cli/listing.h"
#include "cli/memory_flag.h"
#include "cli/session_choice.h"
#include "session/indexing.h"

namespace fleetprof::cli {
namespace {

struct IndexFlags {
  std::string path;
  std::string session;
  Shard shard;
  bool force = false;
  std::string memory_limit;  // As typed.
  IndexJob job;
};

Words FlagsForShards(const IndexFlags& options) {
  Words flags;
  if (!options.session.empty()) flags.push_back("--session=" + options.session);
  if (options.force) flags.emplace_back("--force");
  if (!options.memory_limit.empty()) flags.push_back("--memory-limit=" + options.memory_limit);
  return flags;
}

FlagParser ShardInto(Shard* shard) {
  return [shard](const std::string& text) {
    const size_t slash = text.find('/');
    int index = 0;
    int count = 0;
    if (slash == std::string::npos ||
        !IntegerIn(1, INT32_MAX, &count)(text.substr(slash + 1)).ok() ||
        !IntegerIn(0, count - 1, &index)(text.substr(0, slash)).ok()) {
      return absl::InvalidArgumentError(
          fmt::format("'{}' is not a shard; those of four are 0/4, 1/4, 2/4 and 3/4", text));
    }
    *shard = {static_cast<uint32_t>(index), static_cast<uint32_t>(count)};
    return absl::OkStatus();
  };
}

IndexOutcome IndexWithProgress(const std::vector<HostFile>& files, bool force) {
  Progress progress;
  return WriteIndex(files, force ? Rewrite::kAll : Rewrite::kWhatIsStale, [&](size_t done) {
    progress.Update(fmt::format("Indexed {} of {}", done, CountOf(files.size(), "file")));
  });
}

// `unsearched` are places that may hold more profiles, and profiles that cannot be opened.
Exit Index(std::span<const ListedSession> sessions, const std::vector<Problem>& unsearched,
           const IndexFlags& options) {
  const Shard shard = options.shard;
  const std::vector<HostFile> files = FilesOfShard(sessions, shard);
  if (options.job.wanted()) {
    return options.job.Run(options.path, FlagsForShards(options), files.size());
  }
  IndexOutcome outcome = IndexWithProgress(files, options.force);
  const size_t failed = outcome.problems.size();
  outcome.problems.insert(outcome.problems.end(), unsearched.begin(), unsearched.end());
  PrintProblems(outcome.problems);
  fmt::print("{}{}: {} indexed, {} up to date{}.\n", CountOf(files.size(), "host"),
             shard.count > 1 ? fmt::format(" in shard {}/{}", shard.index, shard.count) : "",
             FormatCount(outcome.written), FormatCount(outcome.current),
             failed > 0 ? fmt::format(", {} failed", FormatCount(failed)) : "");
  return files.empty() ? Exit::kDone : ExitFor(files.size() - failed, outcome.problems);
}

Exit RunIndex(const IndexFlags& options) {
  const absl::Status usable = options.job.Check(options.path, options.shard.count > 1);
  if (!usable.ok()) return Fail(usable, Exit::kUsage);
  if (!options.session.empty()) {
    return WithSession({{options.path}, options.session}, [&](const ListedSession& session) {
      return Index({&session, 1}, session.problems, options);
    });
  }
  const absl::StatusOr<Location> root = Location::Parse(options.path);
  if (!root.ok()) return Fail(root.status(), Exit::kUsage);
  const absl::StatusOr<Listing> listing =
      FindSessionsWithProgress(*root, Merging::kOn, Dating::kNone);
  if (!listing.ok()) return Fail(listing.status());
  if (!listing->sessions.empty()) return Index(listing->sessions, listing->problems, options);
  PrintProblems(listing->problems);
  return Fail(absl::NotFoundError(NothingFound(*root)));
}

}  // namespace

Command IndexCommand() {
  const auto options = std::make_shared<IndexFlags>();
  Command command = {
      .name = "index",
      .summary = "Store summaries and timelines beside the profiles, for any viewer to use",
      .example = "fleetprof index gs://bucket/logs --shard 0/8",
      .flags = {{"PATH", "", kPathHelp, &options->path, true},
                {"--session", "NAME", "Only this session (default: all)", &options->session},
                {"--shard", "I/N", "Only share I of N, counting from 0",
                 ShardInto(&options->shard)},
                {"--force", "", "Also write what is up to date", &options->force},
                Recorded(MemoryLimitFlag(), &options->memory_limit)},
      .run = [options] { return RunIndex(*options); }};
  std::ranges::move(options->job.Flags(), std::back_inserter(command.flags));
  return command;
}

}  // namespace fleetprof::cli
