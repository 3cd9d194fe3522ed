// The web app's files, as browsers and their caches want them.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "server/http/http.h"

namespace fleetprof {

bool IsPagePath(std::string_view path);

// The page's one inline script, with its tags. It must run before any relative URL is trusted.
std::string_view StartUpScript();

// Lets that script and WebAssembly run, and nothing come from elsewhere. It ends with
// frame-ancestors, so that more origins can be appended.
const std::string& ContentSecurityPolicy();

// Compresses each file once, when it is first asked for. Thread-safe.
class StaticFiles {
 public:
  std::optional<Response> Get(const Request& request);

 private:
  struct Prepared {
    std::string tag;
    std::string gzipped;
  };

  const Prepared& Prepare(std::string_view path, std::string_view content);

  std::mutex mutex_;
  std::map<std::string, Prepared> prepared_;
};

}  // namespace fleetprof
