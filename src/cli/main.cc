#include <cerrno>
#include <cstdio>
#include <exception>
#include <new>

#include "cli/commands.h"
#include "cli/completions.h"
#include "cli/parser.h"

namespace fleetprof::cli {
namespace {

Exit Run(int argc, const char* const* argv) {
  try {
    std::vector<Command> commands = {CaptureCommand(), WatchCommand(),      RunCommand(),
                                     CollectCommand(), SessionsCommand(),   ReportCommand(),
                                     WhatIfCommand(),  DiffCommand(),       QueryCommand(),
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
