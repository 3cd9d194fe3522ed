// The viewer inside another program's page, such as a notebook's cell. docs/hosting.md has the
// rules.
#pragma once

#include <optional>
#include <string>

#include "server/http/http_server.h"

namespace fleetprof {

// Serves `site` under a path that no one can guess. A frame of another site gets no cookies, and a
// proxy in front may have any name, so that path takes the place of the token and of the checks of
// Host and Origin. The site's rule on local users still holds.
class EmbeddedSite : public HttpService {
 public:
  explicit EmbeddedSite(HttpService& site);

  // "/SECRET"
  const std::string& prefix() const { return prefix_; }

  bool NeedsLocalUser() const override { return site_.NeedsLocalUser(); }
  Pace PaceOf(const Request& request) const override;
  Response Answer(const Request& request) override;
  void Stop() override { site_.Stop(); }

 private:
  // As the site would have got it directly. Nothing if it lacks the prefix.
  std::optional<Request> Unwrapped(const Request& request) const;

  HttpService& site_;
  const std::string prefix_;
};

}  // namespace fleetprof
