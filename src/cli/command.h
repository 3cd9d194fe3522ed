// A subcommand: its flags, and what it does with them. Only parser.cc sees CLI11, whose header
// costs each file that includes it about twenty seconds.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "base/status.h"

namespace fleetprof::cli {

// A command that wraps a job may return any other status too.
enum class Exit { kDone = 0, kFailed = 1, kUsage = 2, kPartial = 3, kRegression = 4 };

// Converts one typed value. Its error becomes a usage error that names the flag.
using FlagParser = std::function<absl::Status(const std::string& text)>;

struct Flag {
  std::string names;       // "-l,--log-directory", or "PATH" for a positional argument.
  std::string value_name;  // Shown in the help: "MS". Empty for a switch or a positional.
  std::string help;
  // A bool is a switch; a vector takes several values and may be repeated. An optional is
  // for a flag whose value may be left out, and is then empty.
  std::variant<bool*, std::string*, std::optional<std::string>*, std::vector<std::string>*,
               FlagParser>
      target;
  bool required = false;
};

// Makes a command take the forms that `xprofiler` does: a flag that is repeated keeps its last
// value, `-z=A` means `-z A`, and a word that belongs to no flag only gives a warning.
struct XprofilerForms {
  // The long flags that `xprofiler` has too. Only these may be cut to a prefix, so that a flag of
  // fleetprof's own never makes an old script's prefix ambiguous.
  std::vector<std::string> flags;
  // Takes unknown flags, each as "--name" or "--name=value". If null, they are a usage error.
  std::vector<std::string>* extras = nullptr;
  // Whether a repeated flag with several values adds to them, rather than replacing them.
  bool lists_add_up = false;
};

struct Command {
  std::string name;
  std::string summary;
  // How its positional arguments are written, if one of them takes several values.
  std::string operands;
  std::string example;
  std::vector<Flag> flags;
  // If set, takes the words after `--`, which are not parsed.
  std::vector<std::string>* wrapped_command = nullptr;
  // For a command with no positional argument and no flag whose value is optional.
  std::optional<XprofilerForms> xprofiler;
  // Called once the flags are stored. It owns whatever their targets point to.
  std::function<Exit()> run;
};

// Prints the status's message on standard error and returns `exit`.
Exit Fail(const absl::Status& status, Exit exit = Exit::kFailed);

// As Fail, for a wrapped job that did not start, with the status that a shell would give.
inline Exit FailToStart(const absl::Status& status) {
  return Fail(status, Exit{absl::IsNotFound(status) ? 127 : 126});
}

}  // namespace fleetprof::cli
