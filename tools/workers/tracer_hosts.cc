// Hosts of one job, each with its own profiler server and trace. One thread takes them all through
// each step, so they meet in their collective however busy the machine is.
//
// Usage: tracer_hosts HOSTS STRAGGLER STEP_MS EXTRA_BYTES
//
// STRAGGLER is the index of the host whose input is slow, or -1. It prints the ports on one line,
// and runs until its standard input closes.
#include <fleetprof/profiler_server.h>
#include <poll.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <protozero/pbf_writer.hpp>
#include <thread>
#include <vector>

#include "import/xplane/xspace_schema.h"

namespace {

namespace tracer = fleetprof::tracer;
namespace xspace = fleetprof::xspace;
using Clock = std::chrono::system_clock;

class Host {
 public:
  absl::StatusOr<int> Serve(std::shared_ptr<const std::string> extra_planes) {
    auto server = tracer::ProfilerServer::Start({.address = "127.0.0.1:0",
                                                 .extra_planes = std::move(extra_planes),
                                                 .recorder = &recorder_});
    if (!server.ok()) return server.status();
    server_ = *std::move(server);
    return server_->port();
  }

  void BeginStep(int64_t number) {
    step_.emplace(tracer::Name("train"), number, recorder_);
    tracer::Counter("queued batches", static_cast<double>(number % 8), recorder_);
    input_.emplace(tracer::Name("load_batch"), tracer::Arguments{{"shard", number % 4}}, recorder_);
  }

  void JoinCollective() {
    if (collective_) return;
    input_.reset();
    collective_.emplace(tracer::Collective::kAllReduce, tracer::Name("gradients"),
                        tracer::Arguments(), recorder_);
  }

  void EndStep() {
    collective_.reset();
    step_.reset();
  }

 private:
  tracer::Recorder recorder_;
  std::unique_ptr<tracer::ProfilerServer> server_;
  std::optional<tracer::Step> step_;
  std::optional<tracer::Annotation> input_;
  std::optional<tracer::Collective> collective_;
};

// A plane that makes a reply as large as a busy host's, with one copy for all hosts. Readers skip
// it.
std::shared_ptr<const std::string> Ballast(size_t bytes) {
  if (bytes == 0) return nullptr;
  auto encoded = std::make_shared<std::string>();
  protozero::pbf_writer space(*encoded);
  protozero::pbf_writer plane(space, xspace::kSpacePlane >> 3);
  plane.add_string(xspace::kPlaneName >> 3, "Ballast");
  constexpr uint32_t kUnknownField = 1000;
  plane.add_bytes(kUnknownField, std::string(bytes, 'x'));
  return encoded;
}

bool InputIsOpen() {
  pollfd input{.fd = 0, .events = POLLIN};
  return poll(&input, 1, 0) == 0;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 5) return 2;
  std::vector<Host> hosts(std::stoul(argv[1]));
  const int straggler = std::stoi(argv[2]);
  const std::chrono::microseconds step = std::chrono::milliseconds(std::stoi(argv[3]));
  const auto ballast = Ballast(std::stoul(argv[4]));
  for (Host& host : hosts) {
    const absl::StatusOr<int> port = host.Serve(ballast);
    if (!port.ok()) {
      std::fprintf(stderr, "%s\n", port.status().ToString().c_str());
      return 1;
    }
    std::printf("%d ", *port);
  }
  std::printf("\n");
  std::fflush(stdout);

  // Steps start by the wall clock, so several such processes keep one pace and one count.
  while (InputIsOpen()) {
    const int64_t number = Clock::now().time_since_epoch() / step + 1;
    std::this_thread::sleep_until(Clock::time_point(number * step));
    for (Host& host : hosts) host.BeginStep(number);
    std::this_thread::sleep_for(step * 2 / 10);
    for (int i = 0; i < std::ssize(hosts); ++i) {
      if (i != straggler) hosts[i].JoinCollective();
    }
    std::this_thread::sleep_for(step * 4 / 10);
    for (Host& host : hosts) host.JoinCollective();
    std::this_thread::sleep_for(step / 10);
    for (Host& host : hosts) host.EndStep();
  }
}
