#include "cli/parser.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <algorithm>

namespace fleetprof::cli {
namespace {

CLI::Option* AddOption(CLI::App& app, const Flag& flag) {
  if (const auto* on = std::get_if<bool*>(&flag.target)) {
    return app.add_flag(flag.names, **on, flag.help);
  }
  if (const auto* text = std::get_if<std::string*>(&flag.target)) {
    return app.add_option(flag.names, **text, flag.help);
  }
  if (const auto* maybe = std::get_if<std::optional<std::string>*>(&flag.target)) {
    const auto store = [value = *maybe](const CLI::results_t& results) {
      *value = results.empty() ? "" : results.back();
      return true;
    };
    return app.add_option(flag.names, store, flag.help)->expected(0, 1);
  }
  if (const auto* list = std::get_if<std::vector<std::string>*>(&flag.target)) {
    // CLI11's own conversion would take the brackets of "[::1]" for a list.
    const auto store = [values = *list](const CLI::results_t& results) {
      *values = results;
      return true;
    };
    // With no bound at all, CLI11 takes one value unless it may also strip those brackets. A
    // positional argument needs that permission whatever its bound.
    constexpr int kMostValues = 1 << 20;
    return app.add_option(flag.names, store, flag.help)
        ->expected(1, kMostValues)
        ->allow_extra_args(!flag.names.starts_with('-'))
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  }
  return app.add_option_function<std::string>(
      flag.names,
      [&flag](const std::string& text) {
        const absl::Status status = std::get<FlagParser>(flag.target)(text);
        if (status.ok()) return;
        throw CLI::ValidationError(flag.names.substr(flag.names.rfind(',') + 1), MessageOf(status));
      },
      flag.help);
}

Exit UsageError(const CLI::App& app, const std::string& message) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  const std::string name = chosen.empty() ? "" : " " + chosen.front()->get_name();
  return Fail(absl::InvalidArgumentError(
                  fmt::format("{}. Run 'fleetprof{} --help' for usage.", message, name)),
              Exit::kUsage);
}

// Gives the words after `--` to the command, if it wraps one. Returns how many are left to parse.
int TakeWrappedCommand(std::span<const Command> commands, std::span<const char* const> words) {
  const auto dashes = std::ranges::find(words, std::string_view("--"));
  for (const Command& command : commands) {
    if (dashes == words.end() || words[1] != command.name || !command.wrapped_command) continue;
    // Most likely an unset variable, and then success would pass for the job's.
    if (dashes + 1 == words.end()) throw CLI::ValidationError("no command follows --");
    command.wrapped_command->assign(dashes + 1, words.end());
    return static_cast<int>(dashes - words.begin());
  }
  return static_cast<int>(words.size());
}

}  // namespace

Exit Dispatch(std::span<const Command> commands, int argc, const char* const* argv) {
  CLI::App app("Profiles every host of a job at once, and shows which one holds the others up.",
               "fleetprof");
  app.set_version_flag("--version", "fleetprof " FLEETPROF_VERSION);
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(34);
  for (const Command& command : commands) {
    CLI::App* subcommand = app.add_subcommand(command.name, command.summary);
    if (command.summary.empty()) subcommand->group("");
    subcommand->footer("Example:\n  " + command.example);
    for (const Flag& flag : command.flags) {
      AddOption(*subcommand, flag)->type_name(flag.value_name)->required(flag.required);
    }
  }

  try {
    app.parse(TakeWrappedCommand(commands, {argv, argv + argc}), argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return Exit::kDone;
  } catch (const CLI::ParseError& error) {
    return UsageError(app, error.what());
  }

  for (const Command& command : commands) {
    if (app.got_subcommand(command.name)) return command.run();
  }
  fmt::print(stderr, "{}", app.help());
  return Exit::kUsage;
}

}  // namespace fleetprof::cli
