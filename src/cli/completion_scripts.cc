#include "cli/completion_scripts.h"

#include <fmt/format.h>

#include "base/text.h"
#include "present/tables/definition.h"

namespace fleetprof::cli {
namespace {

struct Candidates {
  bool paths = false;
  std::string words;  // With spaces between.
};

struct CompletedFlag {
  std::vector<std::string_view> names;
  std::string_view help;
  std::optional<Candidates> value;  // A switch has none.
};

struct CompletedCommand {
  std::string_view name;
  std::string_view summary;
  std::vector<CompletedFlag> flags;
  Candidates arguments;
};

std::string Spaced(const std::vector<std::string_view>& words) {
  return fmt::format("{}", fmt::join(words, " "));
}

Candidates CandidatesFor(std::string_view value_name) {
  const std::vector<std::string_view> parts = Split(value_name, "[].");
  const std::string_view kind = parts.empty() ? "" : parts.front();
  if (kind.find('|') != std::string_view::npos) return {.words = Spaced(Split(kind, "|"))};
  if (kind == "TABLE") {
    std::vector<std::string_view> names;
    for (const TableDefinition& table : AllTables()) names.emplace_back(table.name);
    return {.words = Spaced(names)};
  }
  return {.paths = kind.empty() || kind == "FILE" || kind == "DIR" || kind == "DEST"};
}

std::vector<CompletedCommand> ToComplete(std::span<const Command> commands) {
  std::vector<CompletedCommand> all;
  for (const Command& command : commands) {
    if (command.summary.empty()) continue;
    CompletedCommand completed{command.name, command.summary, {{{"-h", "--help"}, "Print help"}}};
    for (const Flag& flag : command.flags) {
      if (!flag.names.starts_with('-')) {
        completed.arguments = CandidatesFor(flag.value_name);
      } else if (std::holds_alternative<bool*>(flag.target)) {
        completed.flags.push_back({Split(flag.names, ","), flag.help});
      } else {
        completed.flags.push_back(
            {Split(flag.names, ","), flag.help, CandidatesFor(flag.value_name)});
      }
    }
    all.push_back(std::move(completed));
  }
  return all;
}

std::string BashAction(const Candidates& candidates) {
  return candidates.paths ? "compopt -o default" : fmt::format("words='{}'", candidates.words);
}

std::string ZshAction(const Candidates& candidates) {
  if (candidates.paths) return ":path:_files";
  return candidates.words.empty() ? ":value: " : fmt::format(":value:({})", candidates.words);
}

std::string FishAction(const Candidates& candidates) {
  if (candidates.paths) return " -F";
  return candidates.words.empty() ? " -f" : fmt::format(" -f -a '{}'", candidates.words);
}

std::string EscapedForZsh(std::string_view help) {
  std::string escaped;
  for (const char c : help) {
    if (std::string_view("[]:\\").find(c) != std::string_view::npos) escaped += '\\';
    escaped += c;
  }
  return escaped;
}

}  // namespace

std::string BashCompletions(std::span<const Command> commands) {
  std::vector<std::string_view> names;
  std::string cases;
  for (const CompletedCommand& command : ToComplete(commands)) {
    names.push_back(command.name);
    std::vector<std::string_view> long_flags;
    std::string values;
    for (const CompletedFlag& flag : command.flags) {
      for (const std::string_view name : flag.names) {
        if (name.starts_with("--")) long_flags.push_back(name);
        if (!flag.value) continue;
        values += fmt::format("    '{} {}') {} ;;\n", command.name, name, BashAction(*flag.value));
      }
    }
    cases += fmt::format("    '{0} flag') words='{1}' ;;\n{2}    '{0} '*) {3} ;;\n", command.name,
                         Spaced(long_flags), values, BashAction(command.arguments));
  }
  return fmt::format(R"sh(_fleetprof() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} after=${{COMP_WORDS[COMP_CWORD - 1]}} words=
  # Bash splits --flag=value into three words.
  [[ $after == = ]] && after=${{COMP_WORDS[COMP_CWORD - 2]}}
  [[ $current == = ]] && current=
  local place="${{COMP_WORDS[1]}} $after"
  [[ $current == -* ]] && place="${{COMP_WORDS[1]}} flag"
  ((COMP_CWORD == 1)) && place=command
  case $place in
    command) words='{} --help --version' ;;
{}  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}
complete -F _fleetprof fleetprof xprofiler
)sh",
                     Spaced(names), cases);
}

std::string ZshCompletions(std::span<const Command> commands) {
  std::string names;
  std::string cases;
  for (const CompletedCommand& command : ToComplete(commands)) {
    names +=
        fmt::format("      {}\n", ShellQuote(fmt::format("{}:{}", command.name, command.summary)));
    cases += fmt::format("    {}) _arguments", command.name);
    const auto add = [&](const std::string& spec) { cases += " \\\n      " + ShellQuote(spec); };
    for (const CompletedFlag& flag : command.flags) {
      for (const std::string_view name : flag.names) {
        add(fmt::format("{}{}[{}]{}", name, flag.value && name.starts_with("--") ? "=" : "",
                        EscapedForZsh(flag.help), flag.value ? ZshAction(*flag.value) : ""));
      }
    }
    // A place for arguments with no candidates would keep zsh from inserting a flag.
    const Candidates& arguments = command.arguments;
    if (arguments.paths || !arguments.words.empty()) add("*" + ZshAction(arguments));
    cases += " ;;\n";
  }
  return fmt::format(R"sh(#compdef fleetprof xprofiler
_fleetprof() {{
  if ((CURRENT == 2)); then
    local -a names=(
{}    )
    [[ $PREFIX == -* ]] && names=('--help:Print help' '--version:Print the version')
    _describe command names
    return
  fi
  shift words
  ((CURRENT--))
  case $words[1] in
{}  esac
}}
if [[ $funcstack[1] == _fleetprof ]]; then
  _fleetprof "$@"
else
  compdef _fleetprof fleetprof xprofiler
fi
)sh",
                     names, cases);
}

std::string FishCompletions(std::span<const Command> commands) {
  std::string lines;
  for (const CompletedCommand& command : ToComplete(commands)) {
    const auto add = [&](std::string_view within, const std::string& options) {
      lines += fmt::format("  complete -c $program -n '__fleetprof_in {}'{}\n", within, options);
    };
    add("", fmt::format(" -a {} -d {}", command.name, ShellQuote(command.summary)));
    add(command.name, FishAction(command.arguments));
    for (const CompletedFlag& flag : command.flags) {
      std::string options = flag.value ? " -r" + FishAction(*flag.value) : "";
      for (const std::string_view name : flag.names) {
        options += name.starts_with("--") ? fmt::format(" -l {}", name.substr(2))
                                          : fmt::format(" -s {}", name.substr(1));
      }
      add(command.name, options + " -d " + ShellQuote(flag.help));
    }
  }
  return fmt::format(R"sh(function __fleetprof_in
  set -l words (commandline -opc)
  test "$words[2]" = "$argv[1]"
end
for program in fleetprof xprofiler
  complete -c $program -n __fleetprof_in -f -l help -d 'Print help'
  complete -c $program -n __fleetprof_in -f -l version -d 'Print the version'
  complete -c $program -n __fleetprof_in -f
{}end
)sh",
                     lines);
}

}  // namespace fleetprof::cli
