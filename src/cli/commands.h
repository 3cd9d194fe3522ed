// Each subcommand is defined in the file of its name.
#pragma once

#include "cli/command.h"

namespace fleetprof::cli {

Command CaptureCommand();
Command WatchCommand();
Command CollectCommand();
Command DiffCommand();
Command DoctorCommand();
Command RunCommand();
Command SessionsCommand();
Command ReportCommand();
Command WhatIfCommand();
Command QueryCommand();
Command ExportCommand();
Command IndexCommand();
Command ServeCommand();
Command CreateCommand();
Command ListCommand();
Command ConnectCommand();
Command DeleteCommand();
Command RegisterCommand();

// In hosted.cc. They have no summary, which keeps them out of the help.
Command BundleCommand();
Command ProxyAgentCommand();
Command ProxyRegisterCommand();

}  // namespace fleetprof::cli
