#include "server/http/http_reply.h"

#include <fmt/core.h>

#include <boost/beast/http/status.hpp>
#include <optional>
#include <utility>

#include "server/http/static_files.h"
#include "store/gzip.h"

namespace fleetprof {
namespace {

constexpr size_t kWorthCompressing = 4 << 10;
constexpr size_t kChunkBytes = 256 << 10;

constexpr std::string_view kSecurityHeaders =
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Referrer-Policy: same-origin\r\n"
    "X-Content-Type-Options: nosniff\r\n";

// A second layer saves nothing, and a client that saves a .gz file as it comes would keep both.
bool ShouldCompress(const Request& request, const Response& response) {
  return AcceptsGzip(request) && response.content_type != "application/gzip" &&
         response.content_type != "application/x-perfetto-trace";
}

std::string HeadOf(Response& response, bool keep_alive) {
  namespace http = boost::beast::http;
  response.headers.try_emplace("Cache-Control", "no-store");
  response.headers.try_emplace("Content-Security-Policy", ContentSecurityPolicy());
  std::string head = fmt::format(
      "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nConnection: {}\r\nVary: Accept-Encoding\r\n{}",
      response.status, std::string(http::obsolete_reason(http::int_to_status(response.status))),
      response.content_type, keep_alive ? "keep-alive" : "close", kSecurityHeaders);
  for (const auto& [name, value] : response.headers) head += fmt::format("{}: {}\r\n", name, value);
  return head + "\r\n";
}

// Holds back the head until there is a chunk to send, so that an early error can still be told.
class StreamedReply {
 public:
  StreamedReply(const Request& request, Framing framing,
                const std::function<bool(std::string)>& send)
      : request_(request), framing_(framing), send_(send) {}

  LastBytes Run(Response response) {
    response_ = std::move(response);
    const absl::Status status =
        response_.stream([this](std::string_view bytes) { return Write(bytes); });
    if (!status.ok()) return Fail(ErrorResponse(status));
    if (!begun_) return Frame(request_, std::move(response_), framing_);
    return {.body = TakeChunk(true), .keep_alive = framing_.keep_alive};
  }

  LastBytes Fail(Response error) const {
    return begun_ ? LastBytes() : Frame(request_, std::move(error), framing_);
  }

 private:
  absl::Status Write(std::string_view bytes) {
    response_.body += bytes;
    if (response_.body.size() < kChunkBytes) return absl::OkStatus();
    std::string out = std::exchange(begun_, true) ? "" : Begin();
    const bool wants_body = request_.method != "HEAD";
    if (wants_body) out += TakeChunk(false);
    if (!request_.abandoned() && send_(std::move(out)) && wants_body) return absl::OkStatus();
    return absl::CancelledError("the client has gone");
  }

  std::string Begin() {
    if (ShouldCompress(request_, response_)) {
      gzip_.emplace(Gzip::Effort::kFastest);
      response_.headers["Content-Encoding"] = "gzip";
    }
    if (framing_.chunks) response_.headers["Transfer-Encoding"] = "chunked";
    framing_.keep_alive &= framing_.chunks;
    return HeadOf(response_, framing_.keep_alive);
  }

  std::string TakeChunk(bool is_last) {
    std::string bytes = std::exchange(response_.body, "");
    if (gzip_) bytes = gzip_->Compress(bytes, is_last);
    if (!framing_.chunks) return bytes;
    if (!bytes.empty()) bytes = fmt::format("{:x}\r\n{}\r\n", bytes.size(), bytes);
    return is_last ? bytes + "0\r\n\r\n" : bytes;
  }

  const Request& request_;
  Framing framing_;
  const std::function<bool(std::string)>& send_;
  Response response_;  // Its body is what has not been sent yet.
  std::optional<Gzip> gzip_;
  bool begun_ = false;
};

}  // namespace

LastBytes Frame(const Request& request, Response response, Framing framing) {
  if (response.body.size() >= kWorthCompressing && ShouldCompress(request, response) &&
      response.headers.try_emplace("Content-Encoding", "gzip").second) {
    response.body = Gzip(Gzip::Effort::kFastest).Compress(response.body, true);
  }
  if (response.status != 304) {
    response.headers["Content-Length"] = std::to_string(response.body.size());
  }
  return {.head = HeadOf(response, framing.keep_alive),
          .body = request.method == "HEAD" ? "" : std::move(response.body),
          .keep_alive = framing.keep_alive};
}

LastBytes Reply(const Request& request, const std::function<Response()>& answer, Framing framing,
                const std::function<bool(std::string)>& send) {
  StreamedReply streamed(request, framing, send);
  try {
    Response response = answer();
    return response.stream ? streamed.Run(std::move(response))
                           : Frame(request, std::move(response), framing);
  } catch (const std::bad_alloc&) {
    return streamed.Fail(ErrorResponse(503, "the server ran out of memory"));
  } catch (const std::exception& error) {
    return streamed.Fail(ErrorResponse(500, error.what()));
  }
}

}  // namespace fleetprof
