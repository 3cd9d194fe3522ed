#include <fleetprof/profiler_server.h>

namespace tracer = fleetprof::tracer;

int StartServer() {
  static const auto server = tracer::ProfilerServer::Start({.address = "127.0.0.1:0"}).value();
  return server->port();
}

bool LoadBatch() { return tracer::Annotation("load_batch", {{"shard", 3}}).recorded(); }
