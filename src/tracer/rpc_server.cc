#include "tracer/rpc_server.h"

#include <fmt/core.h>
#include <grpc/byte_buffer.h>
#include <grpc/byte_buffer_reader.h>
#include <grpc/grpc.h>
#include <grpc/grpc_security.h>
#include <pthread.h>

#include <array>
#include <atomic>
#include <future>
#include <mutex>
#include <protozero/buffer_string.hpp>
#include <protozero/types.hpp>
#include <protozero/varint.hpp>
#include <span>
#include <thread>
#include <utility>

namespace fleetprof::tracer {
namespace {

constexpr std::chrono::seconds kShutdownGrace(5);

// What the queue's tags point to.
using Continuation = std::function<void(bool ok)>;

// It and its thread last as long as the process.
grpc_completion_queue* Queue() {
  static grpc_completion_queue* const queue = [] {
    grpc_init();
    grpc_completion_queue* made = grpc_completion_queue_create_for_next(nullptr);
    std::thread([made] {
      pthread_setname_np(pthread_self(), "tracer network");
      while (true) {
        const grpc_event event =
            grpc_completion_queue_next(made, gpr_inf_future(GPR_CLOCK_REALTIME), nullptr);
        if (event.type != GRPC_OP_COMPLETE) continue;
        const std::unique_ptr<Continuation> continuation(static_cast<Continuation*>(event.tag));
        (*continuation)(event.success != 0);
      }
    }).detach();
    return made;
  }();
  return queue;
}

std::string_view ViewOf(const grpc_slice& slice) {
  return {reinterpret_cast<const char*>(GRPC_SLICE_START_PTR(slice)), GRPC_SLICE_LENGTH(slice)};
}

grpc_byte_buffer* BufferOf(const ServerCall::Parts& parts) {
  using Part = ServerCall::Parts::value_type;
  std::vector<grpc_slice> slices;
  for (const Part& part : parts) {
    slices.push_back(grpc_slice_new_with_user_data(
        const_cast<char*>(part->data()), part->size(),
        [](void* owner) { delete static_cast<Part*>(owner); }, new Part(part)));
  }
  grpc_byte_buffer* buffer = grpc_raw_byte_buffer_create(slices.data(), slices.size());
  for (const grpc_slice& slice : slices) grpc_slice_unref(slice);
  return buffer;
}

// Each operation under way holds a reference to it.
class Call final : public ServerCall, public std::enable_shared_from_this<Call> {
 public:
  Call() {
    grpc_call_details_init(&details_);
    grpc_metadata_array_init(&metadata_);
  }

  ~Call() override {
    grpc_byte_buffer_destroy(request_);
    grpc_call_details_destroy(&details_);
    grpc_metadata_array_destroy(&metadata_);
    if (call_ != nullptr) grpc_call_unref(call_);
  }

  // `then` is told whether a call has come, or the server has shut down.
  void Await(grpc_server* server, Continuation then) {
    grpc_server_request_call(server, &call_, &details_, &metadata_, Queue(), Queue(),
                             Tag(std::move(then)));
  }

  void Serve(std::shared_ptr<const RpcServer::Handler> handler) {
    grpc_op receive{.op = GRPC_OP_RECV_MESSAGE};
    receive.data.recv_message.recv_message = &request_;
    Start({&receive, 1}, [this, handler = std::move(handler)](bool) {
      grpc_byte_buffer_reader reader;
      if (request_ == nullptr || grpc_byte_buffer_reader_init(&reader, request_) == 0) {
        return Answer(absl::InvalidArgumentError("the call has no request"));
      }
      const grpc_slice whole = grpc_byte_buffer_reader_readall(&reader);
      const std::string request(ViewOf(whole));
      grpc_slice_unref(whole);
      grpc_byte_buffer_reader_destroy(&reader);
      WhenOver((*handler)(ViewOf(details_.method), request, shared_from_this()));
    });
  }

  // The headers go with the reply, which is how a client knows that a trace is ready.
  void Answer(const absl::StatusOr<Parts>& reply) override {
    grpc_slice message = grpc_slice_from_copied_string(MessageOf(reply.status()).c_str());
    grpc_byte_buffer* buffer = reply.ok() ? BufferOf(*reply) : nullptr;
    std::array<grpc_op, 3> ops = {{{.op = GRPC_OP_SEND_INITIAL_METADATA},
                                   {.op = GRPC_OP_SEND_STATUS_FROM_SERVER},
                                   {.op = GRPC_OP_SEND_MESSAGE}}};
    ops[1].data.send_status_from_server = {
        .status = static_cast<grpc_status_code>(reply.status().code()), .status_details = &message};
    ops[2].data.send_message.send_message = buffer;
    Start({ops.data(), reply.ok() ? 3U : 2U}, [message, buffer](bool) {
      grpc_slice_unref(message);
      grpc_byte_buffer_destroy(buffer);
    });
  }

  bool over() const override { return over_; }

 private:
  Continuation* Tag(Continuation then) {
    return new Continuation(
        [self = shared_from_this(), then = std::move(then)](bool ok) { then(ok); });
  }

  void Start(std::span<const grpc_op> ops, Continuation then) {
    Continuation* tag = Tag(std::move(then));
    if (grpc_call_start_batch(call_, ops.data(), ops.size(), tag, nullptr) == GRPC_CALL_OK) return;
    (*std::unique_ptr<Continuation>(tag))(false);
  }

  void WhenOver(std::function<void()> then) {
    grpc_op close{.op = GRPC_OP_RECV_CLOSE_ON_SERVER};
    close.data.recv_close_on_server.cancelled = &cancelled_;
    Start({&close, 1}, [this, then = std::move(then)](bool) {
      over_ = true;
      if (then) then();
    });
  }

  grpc_call* call_ = nullptr;
  grpc_call_details details_;
  grpc_metadata_array metadata_;
  grpc_byte_buffer* request_ = nullptr;
  int cancelled_ = 0;
  std::atomic<bool> over_ = false;
};

// The part of a server that its calls may outlive.
struct Acceptor {
  RpcServer::Handler handler;
  std::mutex mutex;
  grpc_server* server = nullptr;  // Null once it is shutting down.
};

void AcceptNext(const std::shared_ptr<Acceptor>& acceptor) {
  const std::lock_guard lock(acceptor->mutex);
  if (acceptor->server == nullptr) return;
  const auto call = std::make_shared<Call>();
  call->Await(acceptor->server, [acceptor, call](bool ok) {
    AcceptNext(acceptor);
    if (ok) call->Serve({acceptor, &acceptor->handler});
  });
}

class GrpcServer final : public RpcServer {
 public:
  GrpcServer(const std::string& address, Handler handler) {
    grpc_completion_queue* queue = Queue();
    // Otherwise two processes share a port, and each capture reaches one of them by chance.
    grpc_arg own_port{.type = GRPC_ARG_INTEGER, .key = const_cast<char*>(GRPC_ARG_ALLOW_REUSEPORT)};
    own_port.value.integer = 0;
    const grpc_channel_args arguments{1, &own_port};
    grpc_server* server = grpc_server_create(&arguments, nullptr);
    grpc_server_register_completion_queue(server, queue, nullptr);
    grpc_server_credentials* plaintext = grpc_insecure_server_credentials_create();
    port_ = grpc_server_add_http2_port(server, address.c_str(), plaintext);
    grpc_server_credentials_release(plaintext);
    grpc_server_start(server);
    acceptor_->handler = std::move(handler);
    acceptor_->server = server;
    AcceptNext(acceptor_);
  }

  ~GrpcServer() override {
    std::unique_lock lock(acceptor_->mutex);
    grpc_server* server = std::exchange(acceptor_->server, nullptr);
    lock.unlock();
    const auto done = std::make_shared<std::promise<void>>();
    const std::future<void> shut_down = done->get_future();
    grpc_server_shutdown_and_notify(server, Queue(),
                                    new Continuation([done](bool) { done->set_value(); }));
    if (shut_down.wait_for(kShutdownGrace) == std::future_status::timeout) {
      grpc_server_cancel_all_calls(server);
      shut_down.wait();
    }
    grpc_server_destroy(server);
  }

  int port() const override { return port_; }

 private:
  const std::shared_ptr<Acceptor> acceptor_ = std::make_shared<Acceptor>();
  int port_;
};

}  // namespace

std::shared_ptr<const std::string> FieldHead(uint32_t field, uint64_t size) {
  const auto head = std::make_shared<std::string>();
  protozero::add_varint_to_buffer(
      head.get(), protozero::tag_and_type(field, protozero::pbf_wire_type::length_delimited));
  protozero::add_varint_to_buffer(head.get(), size);
  return head;
}

absl::StatusOr<std::unique_ptr<RpcServer>> RpcServer::Listen(const std::string& address,
                                                             Handler handler) {
  auto server = std::make_unique<GrpcServer>(address, std::move(handler));
  if (server->port() != 0) return server;
  return absl::UnavailableError(fmt::format(
      "cannot listen on '{}': give HOST:PORT, with an address of this machine and a port that no "
      "other process has",
      address));
}

}  // namespace fleetprof::tracer
