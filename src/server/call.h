// One request to the API, as its handler sees it.
#pragma once

#include <string>

#include "server/http/http.h"
#include "session/catalog.h"

namespace fleetprof {

// Whether the log directory is a folder that has not existed since the viewer first looked.
bool IsYetToBeMade(const Location& root, const Snapshot& snapshot);

class Call {
 public:
  Call(Catalog& catalog, const Request& request);

  Catalog& catalog() const { return catalog_; }
  const Query& query() const { return query_; }
  const std::string& body() const { return request_.body; }

  bool HasJsonBody() const { return request_.HasJsonBody(); }

  // True once the client has gone or the server is stopping: long work should then give up.
  bool Abandoned() const { return request_.abandoned(); }

  // The log directory as it is now. UNAVAILABLE if nothing of it can be served.
  // A folder that has yet to be made lists as empty, with NOT_FOUND as the snapshot's error.
  absl::StatusOr<Snapshot> List();

  // The session that the query names in `parameter`.
  absl::StatusOr<Session> FindSession(const std::string& parameter = "session");

  // The same, as last read. ABORTED if its files are no longer those of the query's `version`.
  absl::StatusOr<Session> FindSessionAtVersion();

  // Readies another try after a handler failed to read a session, and returns whether one may fare
  // better: the listing was out of date, or a file that the session's timeline holds was cut.
  bool Recover(const absl::Status& failure);

 private:
  LiveListing& FreshListing();
  absl::Status CheckUsable(const Snapshot& snapshot) const;

  Catalog& catalog_;
  const Request& request_;
  const Query query_;
  bool refreshed_ = false;
  std::vector<Session> found_;
};

}  // namespace fleetprof
