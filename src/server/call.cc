#include "server/call.h"

#include <utility>

namespace fleetprof {

bool IsYetToBeMade(const Location& root, const Snapshot& snapshot) {
  return !root.InBucket() && absl::IsNotFound(snapshot.error) && !snapshot.age;
}

Call::Call(Catalog& catalog, const Request& request)
    : catalog_(catalog), request_(request), query_(request.QueryText()) {}

absl::StatusOr<Snapshot> Call::List() {
  Snapshot snapshot = FreshListing().Get();
  FP_RETURN_IF_ERROR(CheckUsable(snapshot));
  catalog_.ForgetWhatIsNotIn(*snapshot.listing);
  return snapshot;
}

absl::StatusOr<Session> Call::FindSession(const std::string& parameter) {
  FP_ASSIGN_OR_RETURN(const std::string name, query_.Text(parameter));
  const Snapshot snapshot = FreshListing().GetWith(name);
  FP_RETURN_IF_ERROR(CheckUsable(snapshot));
  catalog_.ForgetWhatIsNotIn(*snapshot.listing);
  FP_ASSIGN_OR_RETURN(const ListedSession* listed, snapshot.listing->Find(name));
  return found_.emplace_back(catalog_.Open({snapshot.listing, listed}));
}

absl::StatusOr<Session> Call::FindSessionAtVersion() {
  FP_ASSIGN_OR_RETURN(const std::string version, query_.Text("version"));
  FP_ASSIGN_OR_RETURN(const Session session, FindSession());
  if (session.version() == version) return session.AsLastRead();
  found_.pop_back();
  return absl::AbortedError("the session's files have changed");
}

bool Call::Recover(const absl::Status& failure) {
  if (found_.empty() || !(absl::IsDataLoss(failure) || absl::IsAborted(failure))) return false;
  catalog_.listing().Refresh();
  bool may_fare_better = absl::IsAborted(failure);
  for (const Session& session : std::exchange(found_, {})) {
    const std::string& name = session.listed().name;
    const Snapshot snapshot = catalog_.listing().GetWith(name);
    const absl::StatusOr<const ListedSession*> now = snapshot.listing->Find(name);
    if (!now.ok() || (*now)->Version() != session.version()) {
      may_fare_better = true;
    } else if (absl::IsAborted(failure)) {
      session.ForgetTimeline();
    }
  }
  return may_fare_better;
}

LiveListing& Call::FreshListing() {
  LiveListing& listing = catalog_.listing();
  if (std::exchange(refreshed_, true)) return listing;
  if (query_.Has("refresh")) listing.Refresh();
  // Looking at a folder again costs next to nothing. Zooming carries the version it expects.
  if (!catalog_.root().InBucket() && !query_.Has("version")) listing.RefreshIfQuick();
  return listing;
}

absl::Status Call::CheckUsable(const Snapshot& snapshot) const {
  // Copies of a bucket's sessions can still be served when it cannot be reached.
  const bool has_copies = catalog_.root().InBucket() && !snapshot.listing->sessions.empty();
  if (snapshot.error.ok() || has_copies) return absl::OkStatus();
  if (IsYetToBeMade(catalog_.root(), snapshot)) return absl::OkStatus();
  // Whatever the cause, the request itself was sound.
  return absl::UnavailableError(snapshot.error.message());
}

}  // namespace fleetprof
