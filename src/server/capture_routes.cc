#include "server/capture_routes.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <nlohmann/json.hpp>
#include <set>

#include "base/standard_error.h"
#include "base/text.h"
#include "capture/rescue.h"
#include "server/capture_job.h"
#include "server/capture_request.h"
#include "server/shared_captures.h"
#include "session/json.h"

namespace fleetprof {
namespace {

using namespace std::chrono_literals;

constexpr std::ptrdiff_t kMostRunning = 8;
constexpr size_t kMostKept = 64;
// Kubernetes kills a pod 30 seconds after it asked it to stop.
constexpr auto kHandoverAtExit = 20s;

bool HasEnded(const std::shared_ptr<CaptureJob>& job) { return job->Ended(); }

absl::Status RequireJson(const Call& call) {
  if (call.HasJsonBody()) return absl::OkStatus();
  return absl::InvalidArgumentError("send the header Content-Type: application/json");
}

// It discards traces, so a value that says no, or is unclear, must not count.
absl::StatusOr<bool> AsksToGiveUp(const Call& call) {
  if (!call.query().Has("give_up")) return false;
  FP_ASSIGN_OR_RETURN(const std::string value, call.query().Text("give_up"));
  if (value == "1" || value == "true") return true;
  if (value == "0" || value == "false") return false;
  return absl::InvalidArgumentError("give_up: it must be 1 or 0");
}

// Asks the bucket about a capture that did not run here.
absl::StatusOr<Response> FromAnotherViewer(
    const Call& call, const std::function<absl::StatusOr<std::string>(const Location&)>& ask) {
  const Location& root = call.catalog().root();
  absl::StatusOr<std::string> state = root.InBucket() ? ask(root) : absl::NotFoundError("");
  if (state.ok()) return JsonResponse(*std::move(state));
  if (!absl::IsNotFound(state.status())) return state.status();
  return absl::NotFoundError(
      "the viewer does not know this capture: it is an old one, or the viewer has restarted");
}

}  // namespace

Routes CaptureRoutes::routes() {
  return {{.path = "/api/capture", .handler = std::bind_front(&CaptureRoutes::Watch, this)},
          {.path = "/api/capture",
           .handler = std::bind_front(&CaptureRoutes::Start, this),
           .slow = true,
           .method = "POST"},
          {.path = "/api/capture/running",
           .handler = std::bind_front(&CaptureRoutes::ListRunning, this),
           .slow = true},
          {.path = "/api/capture/stop",
           .handler = std::bind_front(&CaptureRoutes::Stop, this),
           .method = "POST"}};
}

absl::StatusOr<Response> CaptureRoutes::Start(Call& call) {
  FP_RETURN_IF_ERROR(RequireJson(call));
  FP_ASSIGN_OR_RETURN(CaptureRequest request,
                      ParseCaptureRequest(call.body(), policy_, ResolveName, cluster_));
  CapturePlan& plan = request.plan;
  plan.log_directory = call.catalog().root();
  plan.rescue_directory = DefaultRescueDirectory();

  std::unique_lock lock(mutex_);
  if (closed_) return absl::UnavailableError("the viewer is stopping");
  if (std::ranges::count_if(jobs_, std::not_fn(HasEnded)) >= kMostRunning) {
    return absl::AbortedError(
        fmt::format("{} captures are running already: wait for one to end", kMostRunning));
  }
  if (jobs_.size() == kMostKept) jobs_.erase(std::ranges::find_if(jobs_, HasEnded));
  jobs_.push_back(std::make_shared<CaptureJob>(std::move(plan), std::move(request.notices),
                                               call.catalog().listing()));
  const std::shared_ptr<CaptureJob> job = jobs_.back();
  if (const Location& root = call.catalog().root(); root.InBucket()) {
    std::erase_if(publishers_, [](const auto& each) { return each->Ended(); });
    const auto publisher = publishers_.emplace_back(std::make_shared<CapturePublisher>(root, job));
    lock.unlock();
    publisher->WaitUntilPublished();
  }
  return JsonResponse(job->ToJson());
}

absl::StatusOr<Response> CaptureRoutes::Watch(Call& call) {
  FP_ASSIGN_OR_RETURN(const std::string id, call.query().Text("id"));
  if (const std::shared_ptr<CaptureJob> job = Find(id)) return JsonResponse(job->ToJson());
  return FromAnotherViewer(call, [&](const Location& root) { return ReadSharedCapture(root, id); });
}

absl::StatusOr<Response> CaptureRoutes::ListRunning(Call& call) {
  const Location& root = call.catalog().root();
  std::set<std::string> ids;
  if (root.InBucket()) ids = RunningSharedCaptures(root);
  const std::lock_guard lock(mutex_);
  for (const std::shared_ptr<CaptureJob>& job : jobs_) {
    // The bucket is up to a second behind.
    if (job->Ended()) {
      ids.erase(job->id());
    } else {
      ids.insert(job->id());
    }
  }
  return JsonResponse(Dump({{"ids", ids}}));
}

absl::StatusOr<Response> CaptureRoutes::Stop(Call& call) {
  FP_RETURN_IF_ERROR(RequireJson(call));
  FP_ASSIGN_OR_RETURN(const std::string id, call.query().Text("id"));
  FP_ASSIGN_OR_RETURN(const bool give_up, AsksToGiveUp(call));
  if (const std::shared_ptr<CaptureJob> job = Find(id)) {
    give_up ? job->GiveUp() : job->Stop();
    return JsonResponse(job->ToJson());
  }
  return FromAnotherViewer(
      call, [&](const Location& root) { return StopSharedCapture(root, id, give_up); });
}

std::shared_ptr<CaptureJob> CaptureRoutes::Find(const std::string& id) {
  const std::lock_guard lock(mutex_);
  const auto found = std::ranges::find(jobs_, id, &CaptureJob::id);
  return found == jobs_.end() ? nullptr : *found;
}

void CaptureRoutes::StopAll() {
  std::unique_lock lock(mutex_);
  closed_ = true;
  const std::vector<std::shared_ptr<CaptureJob>> jobs = jobs_;
  lock.unlock();

  const auto running = std::ranges::count_if(jobs, std::not_fn(HasEnded));
  if (running == 0) return;
  PrintToStderr("Ending {}, and storing what was recorded.\n", CountOf(running, "capture"));
  for (const auto& job : jobs) job->Stop();
  const auto deadline = std::chrono::steady_clock::now() + kHandoverAtExit;
  for (const auto& job : jobs) {
    if (!job->Ended(deadline)) job->GiveUp();
  }
  for (const auto& job : jobs) job->Wait();
}

}  // namespace fleetprof
