#include "server/http/web_assets.h"

extern "C" {
extern const char fleetprof_index_html[];
extern const char fleetprof_app_js[];
extern const char fleetprof_graphviz_js[];
extern const char fleetprof_app_css[];
extern const char fleetprof_favicon_svg[];
}

namespace fleetprof {

std::optional<Response> WebAsset(std::string_view path) {
  const auto asset = [](const char* content_type, const char* content) {
    return Response{.content_type = content_type, .body = content};
  };
  if (path == "/" || path == "/index.html") {
    return asset("text/html; charset=utf-8", fleetprof_index_html);
  }
  if (path == "/app.js") return asset("text/javascript; charset=utf-8", fleetprof_app_js);
  if (path == "/graphviz.js") return asset("text/javascript; charset=utf-8", fleetprof_graphviz_js);
  if (path == "/app.css") return asset("text/css; charset=utf-8", fleetprof_app_css);
  if (path == "/favicon.svg") return asset("image/svg+xml", fleetprof_favicon_svg);
  return std::nullopt;
}

}  // namespace fleetprof
