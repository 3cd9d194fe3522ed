#include <cerrno>
#include <cstdio>
#include <exception>
#include <new>

#include "base/memory_limit.h"
#include "cli/commands.h"
#include "cli/completions.h"
#include "cli/parser.h"

// The other forms of new and delete call these. A sanitizer brings its own.
#if !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
void* operator new(size_t size) {
  if (void* const block = fleetprof::AllocateWithinLimit(size)) return block;
  throw std::bad_alloc();
}
void operator delete(void* block) noexcept { fleetprof::ReleaseWithinLimit(block); }
void operator delete(void* block, size_t) noexcept { fleetprof::ReleaseWithinLimit(block); }
#endif

namespace fleetprof::cli {
namespace {

Exit Run(int argc, const char* const* argv) {
  try {
    std::vector<Command> commands = {CaptureCommand(), CollectCommand(),    SessionsCommand(),
                                     ReportCommand(),  DiffCommand(),       QueryCommand(),
                                     ExportCommand(),  IndexCommand(),      ServeCommand(),
                                     DoctorCommand(),  CreateCommand(),     ListCommand(),
                                     ConnectCommand(), DeleteCommand(),     RegisterCommand(),
                                     BundleCommand(),  ProxyAgentCommand(), ProxyRegisterCommand()};
    commands.push_back(CompletionsCommand(&commands));
    const Exit exit = Dispatch(commands, argc, argv);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
      return Fail(ErrnoError("cannot write the output", errno));
    }
    return exit;
  } catch (const std::bad_alloc&) {
    return Fail(absl::ResourceExhaustedError("out of memory"));
  } catch (const std::exception& error) {
    return Fail(absl::InternalError(error.what()));
  }
}

}  // namespace
}  // namespace fleetprof::cli

int main(int argc, char** argv) { return static_cast<int>(fleetprof::cli::Run(argc, argv)); }
