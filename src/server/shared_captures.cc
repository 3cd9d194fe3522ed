#include "server/shared_captures.h"

#include <fmt/core.h>

#include <chrono>
#include <cstdio>
#include <nlohmann/json.hpp>
#include <thread>
#include <utility>

#include "base/standard_error.h"
#include "base/text.h"
#include "base/time.h"
#include "deploy/hosting/files.h"
#include "server/capture_job.h"
#include "session/json.h"
#include "store/json_depth.h"
#include "store/schemes/store_for.h"

namespace fleetprof {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int kFormat = 1;
// Cloud Storage takes one write a second to an object.
constexpr auto kInterval = 1s;
constexpr auto kHeartbeat = 15s;
constexpr std::chrono::milliseconds kAbandonedAfter = 2min;
constexpr std::chrono::nanoseconds kKeptFor = 24h;

constexpr const char* kState = "state.json";
constexpr const char* kStop = "stop";
constexpr const char* kGiveUp = "give-up";

Location CapturesUnder(const Location& root) { return root.Child(".fleetprof/captures"); }

int64_t UnixNowMs() { return UnixNowNs() / 1'000'000; }

void ForEachFile(const Location& folder, const std::function<void(const FileInfo&)>& visit) {
  const absl::Status listed = StoreFor(folder).List(folder, {}, [&](const ListPage& page) {
    for (const FileInfo& file : page.files) visit(file);
    return true;
  });
  listed.IgnoreError();  // A bucket that fails here fails the writes too, and those are reported.
}

void RemoveOldStates(const Location& root) {
  ForEachFile(CapturesUnder(root), [](const FileInfo& file) {
    if (UnixNowNs() - file.modified_unix_ns < kKeptFor.count()) return;
    StoreFor(file.location).Remove(file.location).IgnoreError();
  });
}

void EndAsLost(Json& state) {
  state.update({{"done", true}, {"progress", nullptr}, {"share", nullptr}});
  for (Json& host : state["hosts"]) {
    if (!host.is_object() || host["done"] == true) continue;
    host.update({{"done", true},
                 {"status", "lost"},
                 {"message", "the viewer that ran this capture has gone"},
                 {"remedy", "Capture again. What it had stored is among the sessions."}});
  }
}

absl::StatusOr<Json> ReadState(const Location& root, const std::string& id) {
  if (id.empty() || id.find_first_not_of("0123456789abcdef") != std::string::npos) {
    return absl::NotFoundError("no such capture");
  }
  const std::string file = CapturesUnder(root).Child(id).Child(kState).text();
  absl::StatusOr<std::string> text = hosting::ReadWholeFile(file);
  // It was replaced while it was read.
  for (int tries = 0; tries < 3 && absl::IsAborted(text.status()); ++tries) {
    text = hosting::ReadWholeFile(file);
  }
  FP_RETURN_IF_ERROR(text.status());
  FP_RETURN_IF_ERROR(CheckJsonDepth(file, *text));
  Json stored = Json::parse(*text, nullptr, /*allow_exceptions=*/false);
  if (!stored.is_object() || stored["format"] != kFormat || !stored["capture"].is_object() ||
      !stored["written_unix_ms"].is_number()) {
    return absl::UnavailableError("another version of fleetprof runs this capture: ask again");
  }
  Json& state = stored["capture"];
  if (state["done"] != true && stored["written_unix_ms"] < UnixNowMs() - kAbandonedAfter.count()) {
    EndAsLost(state);
  }
  return std::move(state);
}

}  // namespace

CapturePublisher::CapturePublisher(Location root, std::shared_ptr<CaptureJob> job)
    : job_(std::move(job)),
      running_(std::async(std::launch::async, &CapturePublisher::Run, this, std::move(root))) {}

CapturePublisher::~CapturePublisher() {
  if (!job_->Ended()) job_->GiveUp();
}

void CapturePublisher::WaitUntilPublished() const { published_.wait_for(10s); }

bool CapturePublisher::Ended() const { return running_.wait_for(0s) == std::future_status::ready; }

void CapturePublisher::Run(const Location& root) {
  const Location folder = CapturesUnder(root).Child(job_->id());
  std::string published;
  Clock::time_point written;
  bool complained = false;
  for (bool first = true;; first = false) {
    const bool ended = job_->Ended();
    if (std::string state = job_->ToJson();
        state != published || Clock::now() - written > kHeartbeat) {
      const absl::Status stored =
          hosting::ReplaceFile(folder.Child(kState).text(),
                               fmt::format(R"({{"format":{},"written_unix_ms":{},"capture":{}}})",
                                           kFormat, UnixNowMs(), state));
      if (stored.ok()) {
        published = std::move(state);
        written = Clock::now();
      } else if (!std::exchange(complained, true)) {
        PrintToStderr("Other viewers cannot follow a capture: {}\n",
                      ToPrintable(MessageOf(stored)));
      }
    }
    if (first) first_write_.set_value();
    if (ended) return RemoveOldStates(root);
    std::this_thread::sleep_for(kInterval);
    ForEachFile(folder, [&](const FileInfo& file) {
      if (job_->Ended()) return;
      if (file.location.Name() == kStop) job_->Stop();
      if (file.location.Name() == kGiveUp) job_->GiveUp();
    });
  }
}

absl::StatusOr<std::string> ReadSharedCapture(const Location& root, const std::string& id) {
  FP_ASSIGN_OR_RETURN(const Json state, ReadState(root, id));
  return Dump(state);
}

std::set<std::string> RunningSharedCaptures(const Location& root) {
  std::set<std::string> ids;
  ForEachFile(CapturesUnder(root), [&](const FileInfo& file) {
    const std::chrono::nanoseconds age(UnixNowNs() - file.modified_unix_ns);
    if (file.location.Name() != kState || age > kAbandonedAfter) return;
    const std::string id(file.location.Parent().Name());
    absl::StatusOr<Json> state = ReadState(root, id);
    if (state.ok() && (*state)["done"] != true) ids.insert(id);
  });
  return ids;
}

absl::StatusOr<std::string> StopSharedCapture(const Location& root, const std::string& id,
                                              bool give_up) {
  FP_ASSIGN_OR_RETURN(Json state, ReadState(root, id));
  if (state["done"] == true) return Dump(state);
  const Location request = CapturesUnder(root).Child(id).Child(give_up ? kGiveUp : kStop);
  const absl::Status left = StoreFor(request).Create(request, {});
  if (!absl::IsAlreadyExists(left)) FP_RETURN_IF_ERROR(left);
  state["stopped"] = true;
  return Dump(state);
}

}  // namespace fleetprof
