// The viewer as a web site: who may ask, and which route or file answers.
#pragma once

#include <optional>

#include "server/access.h"
#include "server/capture_routes.h"
#include "server/http/http_server.h"
#include "server/http/static_files.h"
#include "server/routes.h"

namespace fleetprof {

class Site : public HttpService {
 public:
  // Without `capture`, there are no capture routes.
  Site(Catalog& catalog, AccessRules access, std::optional<CapturePolicy> capture);

  // Only before it serves.
  void Add(const Routes& more) { routes_.insert(routes_.end(), more.begin(), more.end()); }

  bool NeedsLocalUser() const override { return access_.only_user.has_value(); }
  Pace PaceOf(const Request& request) const override;
  Response Answer(const Request& request) override;
  void Stop() override;

 private:
  std::optional<Response> Intercepted(const Request& request) const;
  const Route* Find(const Request& request) const;
  Response Unrouted(const Request& request) const;
  Response Readiness() const;
  Response Description() const;

  Catalog& catalog_;
  const AccessRules access_;
  std::optional<CaptureRoutes> capture_;
  Routes routes_;
  StaticFiles files_;
};

}  // namespace fleetprof
