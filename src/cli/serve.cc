#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <memory>

#include "base/open_file_limit.h"
#include "base/text.h"
#include "cli/capture_flags.h"
#include "cli/commands.h"
#include "cli/listing.h"
#include "server/http_server.h"
#include "server/site.h"

namespace fleetprof::cli {
namespace {

constexpr uint16_t kUsualPort = 8791;

struct Options {
  std::string path;
  std::chrono::milliseconds query_time_limit = std::chrono::seconds(30);
  int port = -1;
  bool no_merge = false;
};

size_t MemoryBudget() { return sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / 4; }

Exit Run(const Options& options) {
  const absl::StatusOr<Location> root = Location::Parse(options.path);
  if (!root.ok()) return Fail(root.status(), Exit::kUsage);
  Catalog catalog(*root, MemoryBudget(), MergingFor(options.no_merge));
  // One page is enough to find a wrong path or missing access, however large the bucket.
  const absl::Status readable = SearchProfiles(*root, [](const ListPage&) { return false; });
  if (!readable.ok()) return Fail(readable);

  // An open timeline holds each host's file, to read arguments from.
  RaiseOpenFileLimit();
  std::signal(SIGPIPE, SIG_IGN);
  Site site(catalog);
  site.Add(QueryRoutes(options.query_time_limit));
  const auto serve_on = [&](uint16_t wanted_port) {
    return ServeHttp("127.0.0.1", wanted_port, site, [&](uint16_t port) {
      fmt::print(stderr, "Serving the sessions under {}. Ctrl-C stops.\n",
                 ToPrintable(root->text()));
      fmt::print("http://127.0.0.1:{}/\n", port);
      std::fflush(stdout);
    });
  };
  absl::Status status = serve_on(options.port < 0 ? kUsualPort : options.port);
  if (options.port < 0 && absl::IsAlreadyExists(status)) status = serve_on(0);
  return status.ok() ? Exit::kDone : Fail(status);
}

}  // namespace

Command ServeCommand() {
  const auto options = std::make_shared<Options>();
  return {
      .name = "serve",
      .summary = "Serve the viewer on this machine, and print its URL",
      .example = "fleetprof serve ~/logs --port 8791",
      .flags = {{"PATH", "", kPathHelp, &options->path, true},
                NoMergeFlag(&options->no_merge),
                {"--query-time-limit", "TIME", "When the page's SQL queries stop (default: 30s)",
                 PositiveDuration(&options->query_time_limit)},
                {"--port", "N", "0 picks a free port (default: 8791 if it is free)",
                 IntegerIn(0, UINT16_MAX, &options->port)}},
      .run = [options] { return Run(*options); }};
}

}  // namespace fleetprof::cli
