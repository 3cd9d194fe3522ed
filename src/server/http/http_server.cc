#include "server/http/http_server.h"

// Boost 1.74 uses std::exchange without including it.
#include <utility>

#include <fmt/core.h>

#include <atomic>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <future>
#include <optional>
#include <thread>

#include "base/interrupts.h"
#include "base/text.h"
#include "server/http/http_reply.h"
#include "server/http/socket_owner.h"

namespace fleetprof {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using asio::ip::tcp;
using boost::system::error_code;
using namespace std::chrono_literals;

// Handlers mostly wait, for a file or for a load that another began.
constexpr size_t kQuickThreads = 16;
constexpr size_t kSlowThreads = 32;
constexpr uint32_t kLargestHead = 64 << 10;
constexpr uint32_t kLargestBody = 1 << 20;
constexpr auto kLongestSilence = 120s;
constexpr auto kGrace = 3s;

struct Workers {
  HttpService& service;
  bool has_slow_work;
  std::atomic<bool> stopping = false;
  size_t unanswered = 0;  // Only the connections' thread touches it.
  asio::thread_pool quick{has_slow_work ? kQuickThreads : 1};
  asio::thread_pool slow{has_slow_work ? kSlowThreads : 1};
};

Response Unreadable(error_code error) {
  if (error == http::error::body_limit) return ErrorResponse(413, "the body is over 1 MiB");
  if (error == http::error::header_limit) {
    return ErrorResponse(431, "the URL and headers are over 64 KiB");
  }
  return ErrorResponse(400, "the request is malformed");
}

// Not all of 127.0.0.0/8: a service mesh relays what comes from the network as 127.0.0.6.
bool IsFromThisMachine(const tcp::socket& socket) {
  error_code error;
  const std::string peer = socket.remote_endpoint(error).address().to_string();
  return !error && (peer == "127.0.0.1" || peer == "::1" || peer == "::ffff:127.0.0.1");
}

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(tcp::socket socket, Workers& workers)
      : socket_(std::move(socket)), timer_(socket_.get_executor()), workers_(workers) {
    if (workers.service.NeedsLocalUser()) local_user_ = OwnerOfPeer(socket_.native_handle());
  }

  void Read() {
    parser_.emplace();
    parser_->header_limit(kLargestHead);
    parser_->body_limit(kLargestBody);
    CloseIfSilent();
    // Head first: reading both at once, Beast 1.74 overlooks a Content-Length past the limit.
    http::async_read_header(socket_, buffer_, *parser_,
                            [self = shared_from_this()](error_code error, size_t) {
                              error ? self->OnRead(error) : self->ReadBody();
                            });
  }

 private:
  void ReadBody() {
    http::async_read(
        socket_, buffer_, *parser_,
        [self = shared_from_this()](error_code error, size_t) { self->OnRead(error); });
  }

  void CloseIfSilent() {
    timer_.expires_after(kLongestSilence);
    timer_.async_wait([weak = weak_from_this()](error_code error) {
      if (const auto self = weak.lock(); self && !error) self->socket_.close(error);
    });
  }

  void OnRead(error_code error) {
    timer_.cancel();
    if (error == http::error::end_of_stream || error == asio::error::operation_aborted) return;
    ++workers_.unanswered;
    if (error) return Finish(Frame({}, Unreadable(error), {}));
    const Framing framing{.keep_alive = parser_->get().keep_alive() && !workers_.stopping,
                          .chunks = parser_->get().version() >= 11};
    TakeRequest();
    const Pace pace = workers_.service.PaceOf(request_);
    if (pace == Pace::kInstant) return Finish(Answer(framing));
    WatchForHangUp();
    asio::post(pace == Pace::kSlow ? workers_.slow : workers_.quick,
               [self = shared_from_this(), framing]() mutable {
                 LastBytes last = self->Answer(framing);
                 const auto executor = self->socket_.get_executor();
                 asio::post(executor, [self = std::move(self), last = std::move(last)]() mutable {
                   self->Finish(std::move(last));
                 });
               });
  }

  void TakeRequest() {
    auto& message = parser_->get();
    request_ = {.method = std::string(message.method_string()),
                .target = std::string(message.target()),
                .body = std::move(message.body()),
                .from_this_machine = IsFromThisMachine(socket_),
                .local_user = local_user_,
                .abandoned = [this] { return hung_up_ || workers_.stopping; }};
    for (const auto& field : message) {
      const std::string name = ToLower(std::string(field.name_string()));
      std::string& value = request_.headers[name];
      if (!value.empty()) value += name == "cookie" ? "; " : ", ";
      value += std::string(field.value());
    }
  }

  // A socket that is readable with nothing to read has been closed.
  void WatchForHangUp() {
    socket_.async_wait(tcp::socket::wait_read, [self = shared_from_this()](error_code error) {
      if (error) return;
      char byte = 0;
      const ssize_t got = recv(self->socket_.native_handle(), &byte, 1, MSG_PEEK | MSG_DONTWAIT);
      if (got == 0 || (got < 0 && errno != EAGAIN)) self->hung_up_ = true;
      if (got < 0 && errno == EAGAIN && self->answering_) self->WatchForHangUp();
    });
    answering_ = true;
  }

  LastBytes Answer(Framing framing) {
    return Reply(
        request_, [this] { return workers_.service.Answer(request_); }, framing,
        [this](std::string bytes) { return SendAndWait(std::move(bytes)); });
  }

  // Called from a pool's thread.
  bool SendAndWait(std::string bytes) {
    const auto sent = std::make_shared<std::promise<bool>>();
    std::future<bool> outcome = sent->get_future();
    asio::post(socket_.get_executor(), [this, sent, bytes = std::move(bytes)]() mutable {
      Send({.body = std::move(bytes)}, [sent](bool ok) { sent->set_value(ok); });
    });
    return outcome.get();
  }

  void Finish(LastBytes last) {
    answering_ = false;
    error_code ignored;
    socket_.cancel(ignored);
    const bool keep_alive = last.keep_alive;
    Send(std::move(last), [this, keep_alive](bool ok) {
      --workers_.unanswered;
      request_ = {};
      if (ok) keep_alive ? Read() : Linger();
    });
  }

  void Send(LastBytes bytes, std::function<void(bool ok)> then) {
    sending_ = std::move(bytes);
    const std::array buffers = {asio::buffer(sending_.head), asio::buffer(sending_.body)};
    // A large reply may take long; only a client that takes nothing is dropped.
    const auto keep_going = [this](error_code error, size_t) -> size_t {
      CloseIfSilent();
      return error ? 0 : 1 << 20;
    };
    asio::async_write(
        socket_, buffers, keep_going,
        [self = shared_from_this(), then = std::move(then)](error_code error, size_t) {
          self->timer_.cancel();
          std::exchange(self->sending_, {});
          then(!error);
        });
  }

  // Closing with a request's rest unread would reset the connection, and lose the reply.
  void Linger() {
    error_code ignored;
    socket_.shutdown(tcp::socket::shutdown_send, ignored);
    CloseIfSilent();
    Discard();
  }

  void Discard() {
    socket_.async_read_some(buffer_.prepare(16 << 10),
                            [self = shared_from_this()](error_code error, size_t) {
                              if (!error) self->Discard();
                            });
  }

  tcp::socket socket_;
  asio::steady_timer timer_;
  Workers& workers_;
  std::optional<uid_t> local_user_;
  boost::beast::flat_buffer buffer_;
  std::optional<http::request_parser<http::string_body>> parser_;
  Request request_;
  LastBytes sending_;
  bool answering_ = false;
  std::atomic<bool> hung_up_ = false;
};

class Listener {
 public:
  Listener(HttpService& service, bool has_slow_work) : workers_{service, has_slow_work} {}

  void StopOnSignals() {
    signals_.add(SIGINT);
    signals_.add(SIGTERM);
    if (HeedsHangUps()) hang_up_.add(SIGHUP);
  }

  error_code Listen(const std::string& address, uint16_t port) {
    error_code error;
    const tcp::endpoint endpoint(asio::ip::make_address(address, error), port);
    if (!error) acceptor_.open(endpoint.protocol(), error);
    if (!error) acceptor_.set_option(tcp::acceptor::reuse_address(true), error);
    if (!error) acceptor_.bind(endpoint, error);
    if (!error) acceptor_.listen(tcp::acceptor::max_listen_connections, error);
    return error;
  }

  uint16_t port() const { return acceptor_.local_endpoint().port(); }

  void Run() {
    hang_up_.async_wait([this](error_code, int) { BeginToStop(); });
    signals_.async_wait([this](error_code, int) { BeginToStop(); });
    Accept();
    io_.run();
  }

  // From any thread.
  void Stop() {
    asio::post(io_, [this] { BeginToStop(); });
  }

 private:
  void Accept() {
    acceptor_.async_accept([this](error_code error, tcp::socket socket) {
      if (workers_.stopping) return;
      if (error) {
        // Out of descriptors, most likely: trying again at once would spin.
        pause_.expires_after(100ms);
        return pause_.async_wait([this](error_code) { Accept(); });
      }
      socket.set_option(tcp::no_delay(true), error);
      std::make_shared<Connection>(std::move(socket), workers_)->Read();
      Accept();
    });
  }

  void BeginToStop() {
    if (workers_.stopping.exchange(true)) return;
    signals_.clear();
    acceptor_.close();
    service_stopped_ = std::async(std::launch::async, [this] { workers_.service.Stop(); });
    StopWhenDone(std::chrono::steady_clock::now() + kGrace);
  }

  void StopWhenDone(std::chrono::steady_clock::time_point deadline) {
    if (service_stopped_.wait_for(0s) == std::future_status::ready) {
      if (workers_.unanswered == 0) return io_.stop();
      // Reading a session cannot be interrupted, and changes nothing that must be kept.
      if (std::chrono::steady_clock::now() > deadline) std::_Exit(0);
    }
    pause_.expires_after(5ms);
    pause_.async_wait([this, deadline](error_code) { StopWhenDone(deadline); });
  }

  asio::io_context io_{1};
  tcp::acceptor acceptor_{io_};
  asio::steady_timer pause_{io_};
  asio::signal_set signals_{io_};
  asio::signal_set hang_up_{io_};  // Never cleared: a terminal that goes may send several.
  Workers workers_;
  std::future<void> service_stopped_;
};

class ThreadedListener final : public BackgroundServer {
 public:
  explicit ThreadedListener(HttpService& service) : listener_(service, false) {}
  ~ThreadedListener() override { listener_.Stop(); }

  error_code Start(const std::string& address, uint16_t port) {
    const error_code error = listener_.Listen(address, port);
    if (error) return error;
    port_ = listener_.port();
    thread_ = std::jthread([this] { listener_.Run(); });
    return error;
  }

  uint16_t port() const override { return port_; }

 private:
  Listener listener_;
  uint16_t port_ = 0;
  std::jthread thread_;  // Last, so that it is joined first.
};

absl::Status CannotListen(const std::string& address, uint16_t port, error_code error) {
  return ErrnoError(fmt::format("cannot listen on {}, port {}", address, port), error.value());
}

}  // namespace

absl::StatusOr<std::unique_ptr<BackgroundServer>> BackgroundServer::Start(
    const std::string& address, uint16_t port, HttpService& service) {
  auto server = std::make_unique<ThreadedListener>(service);
  if (const error_code error = server->Start(address, port))
    return CannotListen(address, port, error);
  return server;
}

absl::Status ServeHttp(const std::string& address, uint16_t port, HttpService& service,
                       const std::function<void(uint16_t port)>& on_listening) {
  Listener listener(service, true);
  listener.StopOnSignals();
  if (const error_code error = listener.Listen(address, port)) {
    if (error != asio::error::address_in_use) return CannotListen(address, port, error);
    return absl::AlreadyExistsError(
        fmt::format("port {} is in use: choose another with --port, or 0 for any free one", port));
  }
  on_listening(listener.port());
  listener.Run();
  return absl::OkStatus();
}

}  // namespace fleetprof
