#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <memory>
#include <thread>

#include "base/memory_limit.h"
#include "base/open_file_limit.h"
#include "base/standard_error.h"
#include "base/text.h"
#include "capture/client/address.h"
#include "cli/commands.h"
#include "cli/flag_values.h"
#include "cli/hosting_flags.h"
#include "cli/listing.h"
#include "cli/memory_flag.h"
#include "import/files/profile_names.h"
#include "server/embedded_site.h"
#include "server/http/http_server.h"
#include "server/site.h"
#include "store/archive/archive.h"
#include "store/confinement.h"
#include "store/schemes/store_for.h"

namespace fleetprof::cli {
namespace {

constexpr uint16_t kUsualPort = 8791;

struct ServeFlags {
  std::string path;
  std::chrono::milliseconds query_time_limit = std::chrono::seconds(30);
  int port = -1;
  bool no_merge = false;
  bool follow_links = false;
  HostingFlags hosting;
};

bool NamesFile(const Location& root) {
  return StemOf(root.Name()) != root.Name() || FindArchiveAround(root).ok() ||
         (!root.InBucket() && StoreFor(root).Stat(root).ok());
}

// A session's folder brings the siblings that were captured with it.
void KeepLinksInside(const Location& root, Merging merging) {
  std::vector<Location> folders = {root};
  if (merging == Merging::kOn && MayMergeWithSiblings(root)) folders.push_back(root.Parent());
  ConfineLinksTo(std::move(folders));
}

absl::Status CheckReadable(const Location& root, bool can_capture) {
  // One page is enough to find a wrong path or missing access, however large the bucket.
  const absl::Status readable = SearchProfiles(root, [](const ListPage&) { return false; });
  if (!can_capture || root.InBucket() || !absl::IsNotFound(readable)) return readable;
  PrintToStderr("{} does not exist yet. A capture will make it.\n", ToPrintable(root.text()));
  return absl::OkStatus();
}

// The token is not printed: standard output often ends up in a log.
void Announce(const Location& root, const Hosting& hosting, uint16_t port,
              std::string_view prefix) {
  std::string address = hosting.address.ToString();
  const bool everywhere = address == "0.0.0.0" || address == "::";
  PrintToStderr("Serving the sessions under {}{}. Ctrl-C stops.\n", ToPrintable(root.text()),
                everywhere ? ", on every address of this machine" : "");
  if (!hosting.access.token.empty()) {
    PrintToStderr("The page asks for the token. A link may carry it as ?token=...\n");
  }
  if (everywhere) address = hosting.address.IsV4() ? "127.0.0.1" : "::1";
  fmt::print("http://{}{}/\n", Address{address, port}.ToString(), prefix);
  std::fflush(stdout);
}

// The pipe closes however the program that embeds the viewer ends, even if it is killed.
void StopWhenInputEnds() {
  std::thread([] {
    char byte = 0;
    for (ssize_t got = 1; got > 0 || (got < 0 && errno == EINTR);)
      got = read(STDIN_FILENO, &byte, 1);
    kill(getpid(), SIGTERM);
  }).detach();
}

Exit RunServe(const ServeFlags& options) {
  const absl::StatusOr<Location> root = Location::Parse(options.path);
  if (!root.ok()) return Fail(root.status(), Exit::kUsage);
  absl::StatusOr<Hosting> hosting = options.hosting.Resolve();
  if (!hosting.ok()) return Fail(hosting.status(), Exit::kUsage);
  if (NamesFile(*root)) hosting->capture.reset();
  const Merging merging = MergingFor(options.no_merge);
  if (!root->InBucket() && !options.follow_links) KeepLinksInside(*root, merging);
  const absl::Status readable = CheckReadable(*root, hosting->capture.has_value());
  if (!readable.ok()) return Fail(readable);

  // An open timeline holds each host's file, to read arguments from.
  RaiseOpenFileLimit();
  std::signal(SIGPIPE, SIG_IGN);
  Catalog catalog(*root, MemoryLimit() / 3, merging);
  Site site(catalog, hosting->access, hosting->capture);
  site.Add(QueryRoutes(options.query_time_limit));
  EmbeddedSite embedded(site);
  const bool is_embedded = hosting->is_embedded;
  HttpService& service = is_embedded ? static_cast<HttpService&>(embedded) : site;
  const auto serve_on = [&](uint16_t wanted_port) {
    return ServeHttp(hosting->address.ToString(), wanted_port, service, [&](uint16_t port) {
      Announce(*root, *hosting, port, is_embedded ? embedded.prefix() : "");
      if (is_embedded) StopWhenInputEnds();
    });
  };
  absl::Status status = serve_on(options.port < 0 ? kUsualPort : options.port);
  if (options.port < 0 && absl::IsAlreadyExists(status)) status = serve_on(0);
  return status.ok() ? Exit::kDone : Fail(status);
}

}  // namespace

Command ServeCommand() {
  const auto options = std::make_shared<ServeFlags>();
  std::vector<Flag> flags = {
      {"PATH", "", kPathHelp, &options->path, true},
      NoMergeFlag(&options->no_merge),
      MemoryLimitFlag(),
      {"--follow-links", "", "Also read what symbolic links lead to outside PATH",
       &options->follow_links},
      {"--query-time-limit", "TIME", "When the page's SQL queries stop (default: 30s)",
       PositiveDuration(&options->query_time_limit)},
      {"--port", "N", "0 picks a free port (default: 8791 if it is free)",
       IntegerIn(0, UINT16_MAX, &options->port)}};
  std::ranges::move(options->hosting.Flags(), std::back_inserter(flags));
  return {.name = "serve",
          .summary = "Serve the viewer, and print its URL",
          .example = "fleetprof serve ~/logs --port 8791",
          .flags = std::move(flags),
          .run = [options] { return RunServe(*options); }};
}

}  // namespace fleetprof::cli
