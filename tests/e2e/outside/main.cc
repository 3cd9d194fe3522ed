// Captures one event of its own shared library, and prints the trace.
#include <fleetprof/remote_profiler_session_manager.h>

#include <iostream>
#include <thread>

int StartServer();
bool LoadBatch();

int main() {
  using namespace std::chrono_literals;
  const std::string address = "127.0.0.1:" + std::to_string(StartServer());
  const auto manager = fleetprof::RemoteProfilerSessionManager::Create(
                           {.addresses = {address}, .duration = 0ms, .connect_timeout = 5min})
                           .value();
  while (!LoadBatch()) std::this_thread::sleep_for(1ms);
  manager->Stop(5min);
  std::cout << manager->WaitForCompletion().at(0).reply.value().xspace.ToString();
}
