#include "server/capture_job.h"

#include <nlohmann/json.hpp>

#include "base/random.h"
#include "base/text.h"
#include "capture/host_json.h"
#include "session/json.h"

namespace fleetprof {
namespace {

std::string SessionNameIn(LiveListing& listing, const Location& folder) {
  listing.Refresh();
  const Snapshot snapshot = listing.Get();
  for (const ListedSession& session : snapshot.listing->sessions) {
    if (session.HasFolder(folder)) return session.name;
  }
  // A slow search has yet to find it. A folder's name also names its session.
  return std::string(folder.Name());
}

}  // namespace

CaptureJob::CaptureJob(CapturePlan plan, std::vector<std::string> notices, LiveListing& listing)
    : id_(RandomId()), hosts_(plan.hosts.size()), notices_(std::move(notices)) {
  const std::vector<std::string> names = HostNames(plan.hosts);
  for (size_t i = 0; i < names.size(); ++i) {
    HostOutcome& host = hosts_[i].outcome;
    host.address = plan.hosts[i];
    host.name = names[i];
    index_of_[plan.hosts[i]] = i;
  }
  running_ =
      std::async(std::launch::async, &CaptureJob::Run, this, std::move(plan), std::ref(listing));
}

CaptureJob::~CaptureJob() {
  GiveUp();
  Wait();
}

void CaptureJob::Stop() {
  int none = 0;
  interrupts_.compare_exchange_strong(none, 1);
}

bool CaptureJob::Ended(std::chrono::steady_clock::time_point deadline) const {
  return running_.wait_until(deadline) == std::future_status::ready;
}

void CaptureJob::Run(CapturePlan plan, LiveListing& listing) {
  absl::StatusOr<CaptureOutcome> outcome;
  std::optional<std::string> session;
  try {
    outcome = Capture(std::move(plan), *this);
    if (outcome.ok() && outcome->StoredCount() > 0) {
      session = SessionNameIn(listing, outcome->session);
    }
  } catch (const std::exception& error) {
    outcome = absl::InternalError(error.what());
  }
  const std::lock_guard lock(mutex_);
  session_ = std::move(session);
  const absl::Status& ending = outcome.status();
  ending_ = absl::IsAlreadyExists(ending) ? WithContext("session_id", ending) : ending;
}

void CaptureJob::OnProgress(const CaptureProgress& progress) {
  const std::lock_guard lock(mutex_);
  // Another attempt has begun.
  if (progress.phase < progress_.phase) {
    for (Host& host : hosts_) host.replied = false;
  }
  progress_ = progress;
}

void CaptureJob::OnNotice(const std::string& text) {
  const std::lock_guard lock(mutex_);
  notices_.push_back(ToValidUtf8(text));
}

void CaptureJob::OnHostReplied(const HostOutcome& host) {
  const std::lock_guard lock(mutex_);
  hosts_[index_of_.at(host.address)].replied = true;
}

void CaptureJob::OnHostDone(const HostOutcome& host) {
  const std::lock_guard lock(mutex_);
  hosts_[index_of_.at(host.address)] = {.outcome = host, .done = true};
}

std::string_view CaptureJob::StatusOf(const Host& host) const {
  if (ending_) return "not tried";
  if (host.replied) return "storing";
  switch (progress_.phase) {
    case CapturePhase::kWaiting:
      return "waiting";
    case CapturePhase::kConnecting:
      return "connecting";
    case CapturePhase::kCapturing:
      return "capturing";
    case CapturePhase::kCollecting:
      break;
  }
  return "collecting";
}

std::string CaptureJob::ToJson() const {
  const std::lock_guard lock(mutex_);
  Json hosts = Json::array();
  for (const Host& host : hosts_) {
    Json json = HostAsJson(host.outcome, SettingNames::kFormFields);
    if (!host.done) {
      json.update({{"status", StatusOf(host)}, {"message", nullptr}, {"remedy", nullptr}});
    }
    json["done"] = host.done;
    hosts.push_back(std::move(json));
  }
  const bool failed = ending_ && !ending_->ok();
  return Dump({{"id", id_},
               {"done", ending_.has_value()},
               {"stopped", interrupts_ > 0},
               {"progress", ending_ ? Json() : Json(progress_.text)},
               {"share", !ending_ && progress_.share ? Json(*progress_.share) : Json()},
               {"notices", notices_},
               {"session", session_ ? Json(*session_) : Json()},
               {"failure", failed ? Json(ToValidUtf8(MessageOf(*ending_))) : Json()},
               {"hosts", std::move(hosts)}});
}

}  // namespace fleetprof
