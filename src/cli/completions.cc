#include "cli/completions.h"

#include <fmt/core.h>

#include <memory>

#include "cli/completion_scripts.h"
#include "cli/flag_values.h"

namespace fleetprof::cli {

Command CompletionsCommand(const std::vector<Command>* commands) {
  const auto shell = std::make_shared<std::string>();
  return {.name = "completions",
          .summary = "Print the script that completes commands and flags in a shell",
          .example =
              "fleetprof completions bash  # in ~/.bashrc: eval \"$(fleetprof completions bash)\"",
          .flags = {{"SHELL", "bash|zsh|fish", "The shell that will load it",
                     OneOf({"bash", "zsh", "fish"}, shell.get()), true}},
          .run = [shell, commands] {
            const auto script = *shell == "bash"  ? BashCompletions
                                : *shell == "zsh" ? ZshCompletions
                                                  : FishCompletions;
            fmt::print("{}", script(*commands));
            return Exit::kDone;
          }};
}

}  // namespace fleetprof::cli
