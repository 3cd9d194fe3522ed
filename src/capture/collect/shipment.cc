#include "capture/collect/shipment.h"

#include <algorithm>

#include "base/time.h"
#include "capture/collect/framing.h"
#include "capture/collect/session_sorter.h"

namespace fleetprof {
namespace {

using namespace std::chrono_literals;
using State = CollectedFile::State;

// How long a file must go unchanged. Framing is also whole between two planes, so it is not proof.
constexpr auto kQuietIfLikelyWhole = 500ms;
constexpr auto kQuietOtherwise = 2000ms;
constexpr auto kLongestRetryWait = 60s;

// Objects cannot be appended to, so each shipment sends the whole file: at most 1 MB/s on average.
std::chrono::microseconds WaitBeforeShippingAgain(uint64_t size) {
  return std::max<std::chrono::microseconds>(5s, std::chrono::microseconds(size));
}

Location AsIncomplete(const Location& trace) {
  return trace.Parent().Child(std::string(trace.Name()) + ".incomplete");
}

}  // namespace

Shipment::Shipment(HeldFile file, Router router)
    : kind_(KindOf(file.location()).value()),
      router_(std::move(router)),
      result_{.source = file.location()} {
  Resume(std::move(file));
}

void Shipment::Resume(HeldFile file) { file_ = std::move(file); }

bool Shipment::IsDue(Phase phase) const {
  return file_ && !finished_ && (phase != Phase::kFollowing || Clock::now() >= not_before_);
}

void Shipment::Advance(Phase phase, Outage& outage) {
  const absl::Status status = ShipIfReady(phase, outage);
  const bool writer_came_back = absl::IsAborted(status) && phase != Phase::kLastCall;
  if (status.ok() || writer_came_back) return;
  result_ = {.source = result_.source, .message = MessageOf(status)};
  finished_ = phase != Phase::kFollowing;
  not_before_ = Clock::now() + retry_wait_;
  retry_wait_ = std::min<Clock::duration>(2 * retry_wait_, kLongestRetryWait);
}

absl::Status Shipment::ShipIfReady(Phase phase, Outage& outage) {
  const bool following = phase == Phase::kFollowing;
  FP_ASSIGN_OR_RETURN(const std::shared_ptr<const FileReader> content, file_->Read());
  const bool grows = kind_ == FileKind::kEvents;
  const bool may_wait = !grows && phase != Phase::kLastCall;
  const Clock::duration quiet_time = QuietTime(content->info());
  if (may_wait && quiet_time < kQuietIfLikelyWhole) return absl::OkStatus();
  if (!is_whole_) {
    FP_ASSIGN_OR_RETURN(is_whole_, IsWhole(*content));
  }
  const bool whole = *is_whole_;
  const bool likely_whole = whole && (kind_ == FileKind::kTrace || !following);
  if (may_wait && !likely_whole && quiet_time < kQuietOtherwise) return absl::OkStatus();
  if (following && (!whole || content->size() == 0)) return absl::OkStatus();

  const bool up_to_date =
      grows && receipt_ && receipt_->size == content->size() && result_.state != State::kFailed;
  if (!up_to_date) {
    FP_RETURN_IF_ERROR(outage.UnlessKnown([&] {
      if (!target_) {
        FP_ASSIGN_OR_RETURN(target_, router_(content));
      }
      FP_ASSIGN_OR_RETURN(const Receipt receipt,
                          Deliver(*content, {.target = whole ? *target_ : AsIncomplete(*target_),
                                             .identity = file_->identity(),
                                             .permissions = file_->permissions(),
                                             .grows = grows || !whole,
                                             .last_chance = !following,
                                             .earlier = whole ? receipt_ : std::nullopt}));
      Record(receipt, whole);
      return absl::OkStatus();
    }));
  }
  if (grows && following) not_before_ = Clock::now() + WaitBeforeShippingAgain(content->size());
  // An event file stays held, since its last records may be followed at once by its deletion.
  const bool may_grow_unseen =
      grows && following && (!file_->IsDeleted() || !content->CheckUnchanged().ok());
  if (!may_grow_unseen) file_.reset();
  return absl::OkStatus();
}

Shipment::Clock::duration Shipment::QuietTime(const FileInfo& info) {
  const std::pair size_and_time(info.size, info.modified_unix_ns);
  if (std::exchange(last_size_and_time_, size_and_time) != size_and_time) {
    last_change_ = Clock::now();
    is_whole_.reset();
  }
  // The file's own time spares old files the wait, but may come from a clock that is ahead.
  const std::chrono::nanoseconds age(UnixNowNs() - info.modified_unix_ns);
  return std::max<Clock::duration>(age, Clock::now() - last_change_);
}

void Shipment::Record(const Receipt& receipt, bool whole) {
  const bool uploaded = receipt.uploaded || (receipt_ && receipt_->uploaded);
  receipt_ = receipt;
  receipt_->uploaded = uploaded;
  retry_wait_ = 1s;
  result_ = {.source = result_.source,
             .state = uploaded ? State::kShipped : State::kAlreadyThere,
             .stored = receipt.stored,
             .bytes = receipt.size};
  if (whole) return;
  result_.state = State::kIncomplete;
  result_.message = receipt.size == 0 ? "empty: its writer was stopped, or the trace passed 2 GiB"
                                      : "cut off: its writer was stopped, or has not finished";
}

int64_t Shipment::CaptureStartNs() const {
  absl::StatusOr<std::unique_ptr<FileReader>> content = file_->Read();
  return content.ok() ? StartToSortBy(*std::move(content)) : 0;
}

bool Shipment::NeedsRescue() const {
  return file_ && result_.state == State::kFailed && file_->IsDeleted();
}

absl::Status Shipment::RescueTo(const Location& spare) const {
  FP_ASSIGN_OR_RETURN(const std::unique_ptr<FileReader> content, file_->Read());
  return Deliver(
             *content,
             {.target = spare, .identity = file_->identity(), .permissions = file_->permissions()})
      .status();
}

}  // namespace fleetprof
