// The viewer as a web site: who may ask, and which route or file answers.
#pragma once

#include "server/http_server.h"
#include "server/routes.h"

namespace fleetprof {

class Site : public HttpService {
 public:
  explicit Site(Catalog& catalog) : catalog_(catalog), routes_(AnalysisRoutes()) {}

  // Only before it serves.
  void Add(const Routes& more) { routes_.insert(routes_.end(), more.begin(), more.end()); }

  Pace PaceOf(const Request& request) const override;
  Response Answer(const Request& request) override;

 private:
  const Route* Find(const Request& request) const;
  Response Unrouted(const Request& request) const;

  Catalog& catalog_;
  Routes routes_;
};

}  // namespace fleetprof
