#include "server/http_server.h"

// Boost 1.74 uses std::exchange without including it.
#include <utility>

#include <fmt/core.h>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <boost/beast/http/write.hpp>
#include <optional>

namespace fleetprof {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using namespace std::chrono_literals;

// Handlers mostly wait, for a file or for a load that another began.
constexpr size_t kHandlerThreads = 16;
constexpr uint32_t kLargestRequest = 64 << 10;
constexpr auto kLongestSilence = 120s;

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(tcp::socket socket, asio::thread_pool& pool, const HttpHandler& handler)
      : socket_(std::move(socket)),
        timer_(socket_.get_executor()),
        pool_(pool),
        handler_(handler) {}

  void Read() {
    parser_.emplace();
    parser_->header_limit(kLargestRequest);
    parser_->body_limit(kLargestRequest);
    CloseIfSilent();
    http::async_read(
        socket_, buffer_, *parser_,
        [self = shared_from_this()](error_code error, size_t) { self->OnRead(error); });
  }

 private:
  void CloseIfSilent() {
    timer_.expires_after(kLongestSilence);
    timer_.async_wait([weak = weak_from_this()](error_code error) {
      if (const auto self = weak.lock(); self && !error) self->socket_.close(error);
    });
  }

  void OnRead(error_code error) {
    timer_.cancel();
    if (error == http::error::end_of_stream || error == asio::error::operation_aborted) return;
    if (error) {
      return Write({.status = 400,
                    .body = R"({"error":{"message":"the request is malformed or too large"}})"},
                   false);
    }
    asio::post(pool_, [self = shared_from_this()]() mutable {
      const auto& message = self->parser_->get();
      Response response = self->handler_({.method = std::string(message.method_string()),
                                          .target = std::string(message.target()),
                                          .host = std::string(message[http::field::host])});
      const auto executor = self->socket_.get_executor();
      asio::post(executor, [self = std::move(self), response = std::move(response)]() mutable {
        self->Write(std::move(response), self->parser_->get().keep_alive());
      });
    });
  }

  void Write(Response response, bool keep_alive) {
    reply_ = {};
    reply_.result(response.status);
    reply_.keep_alive(keep_alive);
    reply_.set(http::field::content_type, response.content_type);
    reply_.set(http::field::cache_control, "no-store");
    reply_.set("Content-Security-Policy", "default-src 'self'");
    reply_.set("X-Content-Type-Options", "nosniff");
    reply_.content_length(response.body.size());
    if (parser_->get().method() != http::verb::head) reply_.body() = std::move(response.body);
    CloseIfSilent();
    http::async_write(socket_, reply_,
                      [self = shared_from_this(), keep_alive](error_code error, size_t) {
                        self->reply_ = {};
                        if (!error && keep_alive) self->Read();
                      });
  }

  tcp::socket socket_;
  asio::steady_timer timer_;
  asio::thread_pool& pool_;
  const HttpHandler& handler_;
  boost::beast::flat_buffer buffer_;
  std::optional<http::request_parser<http::string_body>> parser_;
  http::response<http::string_body> reply_;
};

class Listener {
 public:
  explicit Listener(const HttpHandler& handler) : handler_(handler) {}

  error_code Listen(uint16_t port) {
    error_code error;
    acceptor_.open(tcp::v4(), error);
    if (!error) acceptor_.set_option(tcp::acceptor::reuse_address(true), error);
    if (!error) acceptor_.bind({asio::ip::address_v4::loopback(), port}, error);
    if (!error) acceptor_.listen(tcp::acceptor::max_listen_connections, error);
    return error;
  }

  uint16_t port() const { return acceptor_.local_endpoint().port(); }

  void Run() {
    signals_.async_wait([this](error_code, int) { io_.stop(); });
    Accept();
    io_.run();
    // Handlers that are running may finish, but a second signal ends the process.
    signals_.clear();
  }

 private:
  void Accept() {
    acceptor_.async_accept([this](error_code error, tcp::socket socket) {
      if (error) {
        // Out of descriptors, most likely: trying again at once would spin.
        pause_.expires_after(100ms);
        return pause_.async_wait([this](error_code) { Accept(); });
      }
      socket.set_option(tcp::no_delay(true), error);
      std::make_shared<Connection>(std::move(socket), pool_, handler_)->Read();
      Accept();
    });
  }

  const HttpHandler& handler_;
  asio::io_context io_{1};
  tcp::acceptor acceptor_{io_};
  asio::steady_timer pause_{io_};
  asio::signal_set signals_{io_, SIGINT, SIGTERM};
  asio::thread_pool pool_{kHandlerThreads};
};

}  // namespace

absl::Status ServeHttp(uint16_t port, const HttpHandler& handler,
                       const std::function<void(uint16_t port)>& on_listening) {
  Listener listener(handler);
  if (const error_code error = listener.Listen(port)) {
    if (error != asio::error::address_in_use) {
      return ErrnoError(fmt::format("cannot listen on port {}", port), error.value());
    }
    return absl::AlreadyExistsError(
        fmt::format("port {} is in use: choose another with --port, or 0 for any free one", port));
  }
  on_listening(listener.port());
  listener.Run();
  return absl::OkStatus();
}

}  // namespace fleetprof
