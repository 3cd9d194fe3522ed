#pragma once

#include <span>

#include "cli/command.h"

namespace fleetprof::cli {

// Parses the command line and runs the command it names, or prints help or a usage error.
Exit Dispatch(std::span<const Command> commands, int argc, const char* const* argv);

}  // namespace fleetprof::cli
