// Reads a command line as `xprofiler` does, which is by the rules of Python's argparse.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/command.h"

namespace fleetprof::cli {

struct PlainWords {
  std::vector<std::string> words;  // Each "--name" or "--name=value".
  std::vector<std::string> warnings;
};

// Rewrites the words after the name of a command that has XprofilerForms, and stores its extras.
absl::StatusOr<PlainWords> ToPlainWords(const Command& command, std::span<const std::string> words);

}  // namespace fleetprof::cli
