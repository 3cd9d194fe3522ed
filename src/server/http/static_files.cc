#include "server/http/static_files.h"

#include <fmt/core.h>

#include "server/http/web_assets.h"
#include "store/digests.h"
#include "store/gzip.h"

namespace fleetprof {
namespace {

constexpr std::string_view kOpeningTag = "<script>";
constexpr std::string_view kClosingTag = "</script>";

}  // namespace

bool IsPagePath(std::string_view path) { return path == "/" || path == "/index.html"; }

std::string_view StartUpScript() {
  static const std::string script = [] {
    const std::string page = WebAsset("/").value().body;
    const size_t begin = page.find(kOpeningTag);
    return page.substr(begin, page.find(kClosingTag, begin) + kClosingTag.size() - begin);
  }();
  return script;
}

const std::string& ContentSecurityPolicy() {
  static const std::string policy = [] {
    std::string_view code = StartUpScript();
    code.remove_prefix(kOpeningTag.size());
    code.remove_suffix(kClosingTag.size());
    return fmt::format(
        "default-src 'self'; script-src 'self' 'wasm-unsafe-eval' 'sha256-{}'; object-src 'none'; "
        "base-uri 'none'; form-action 'self'; frame-ancestors 'self'",
        ToBase64(Sha256(code)));
  }();
  return policy;
}

std::optional<Response> StaticFiles::Get(const Request& request) {
  std::optional<Response> response = WebAsset(request.Path());
  if (!response) return std::nullopt;
  const Prepared& prepared = Prepare(request.Path(), response->body);
  response->headers = {{"Cache-Control", "private, no-cache"}, {"ETag", "W/" + prepared.tag}};
  if (request.Header("if-none-match").find(prepared.tag) != std::string_view::npos) {
    response->status = 304;
    response->body.clear();
  } else if (AcceptsGzip(request)) {
    response->headers["Content-Encoding"] = "gzip";
    response->body = prepared.gzipped;
  }
  return response;
}

const StaticFiles::Prepared& StaticFiles::Prepare(std::string_view path, std::string_view content) {
  const std::lock_guard lock(mutex_);
  if (const auto found = prepared_.find(std::string(path)); found != prepared_.end()) {
    return found->second;
  }
  return prepared_[std::string(path)] = {
             .tag = fmt::format("\"{}\"", ToHex(Sha256(content)).substr(0, 16)),
             .gzipped = Gzip(Gzip::Effort::kUsual).Compress(content, true)};
}

}  // namespace fleetprof
