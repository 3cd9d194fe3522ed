#include "present/tables/xla/program_choice.h"

#include <fmt/format.h>

#include <algorithm>

namespace fleetprof {
namespace {

using Entry = const Programs::value_type*;
using Entries = std::vector<Entry>;

struct Choice {
  Entry entry = nullptr;
  std::string note;
};

std::string Listed(const Entries& entries) {
  constexpr size_t kShown = 20;
  std::vector<std::string> names;
  for (size_t i = 0; i < std::min(entries.size(), kShown); ++i) {
    names.push_back(entries[i]->first.ToString());
  }
  if (entries.size() > kShown) {
    names.push_back(fmt::format("and {} more in the table programs", entries.size() - kShown));
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

template <typename Predicate>
Entries Where(Entries entries, const Predicate& keep) {
  std::erase_if(entries, [&](Entry entry) { return !keep(entry->first, entry->second); });
  return entries;
}

Entries Holding(const Entries& entries, std::string_view op) {
  return Where(entries, [&](const ProgramKey&, const Program& program) {
    return program.module ? program.module->Find(op) != nullptr : program.UseOf(op) != nullptr;
  });
}

absl::StatusOr<Choice> ByName(const Entries& all, const std::string& name, std::string_view op) {
  Entries named = Where(all, [&](const ProgramKey& key, auto&) { return key.IsCalled(name); });
  if (named.empty()) {
    return absl::NotFoundError(
        fmt::format("there is no program called '{}'; there are {}", name, Listed(all)));
  }
  if (Entries holding = Holding(named, op); !op.empty() && !holding.empty()) named = holding;
  if (named.size() == 1) return Choice{named[0]};
  return absl::InvalidArgumentError(
      fmt::format("'{}' could be any of {}; name one of them in full", name, Listed(named)));
}

absl::StatusOr<Choice> ByOp(const Entries& all, std::string_view op) {
  Entries holding = Holding(all, op);
  if (holding.empty()) {
    return absl::NotFoundError(fmt::format("no program has an op called '{}'", op));
  }
  if (holding.size() == 1) {
    return Choice{holding[0], fmt::format("{} is in {}.", op, holding[0]->first.ToString())};
  }
  const Entries ran = Where(holding, [&](auto&, const Program& each) { return each.UseOf(op); });
  if (ran.empty()) {
    return absl::InvalidArgumentError(
        fmt::format("'{}' is in {}; name one of these programs", op, Listed(holding)));
  }
  const Entry costliest =
      std::ranges::max(ran, {}, [&](Entry entry) { return entry->second.UseOf(op)->self_us; });
  std::erase(holding, costliest);
  return Choice{costliest, fmt::format("This is {}, where {} takes most time. It is also in {}.",
                                       costliest->first.ToString(), op, Listed(holding))};
}

Choice ByTime(const Entries& all) {
  const Entries parsed =
      Where(all, [](auto&, const Program& each) { return each.module != nullptr; });
  if (parsed.empty()) return {all[0]};
  std::string_view why = "which takes most time";
  if (parsed[0] != all[0]) why = "which takes most time among the programs whose HLO is known";
  if (parsed[0]->second.ops.empty()) why = "the largest program; none of its ops was seen to run";
  if (all.size() == 1) why = "the only program";
  return {parsed[0], fmt::format("This is {}, {}.", parsed[0]->first.ToString(), why)};
}

}  // namespace

Entries RankPrograms(const Programs& programs) {
  std::vector<std::pair<std::pair<double, size_t>, Entry>> ranked;
  for (const auto& entry : programs) {
    const auto& module = entry.second.module;
    ranked.push_back({{entry.second.SelfUs(), module ? module->instructions().size() : 0}, &entry});
  }
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& each) { return each.first; });
  Entries entries;
  for (const auto& [rank, entry] : ranked) entries.push_back(entry);
  return entries;
}

absl::StatusOr<Answer> AnswerForProgram(
    const Focus& focus, std::span<const HostPart<Programs>> hosts,
    const std::function<absl::StatusOr<Answer>(const ChosenProgram&)>& fill) {
  const Programs programs = MergePrograms(hosts);
  if (programs.empty()) return Answer();
  const Entries all = RankPrograms(programs);
  // HLO text puts a percent sign before each name.
  const std::string_view op_name = std::string_view(focus.op).substr(focus.op.starts_with('%'));
  FP_ASSIGN_OR_RETURN(const Choice choice, !focus.program.empty()
                                               ? ByName(all, focus.program, op_name)
                                           : !op_name.empty() ? ByOp(all, op_name)
                                                              : ByTime(all));

  const auto& [key, program] = *choice.entry;
  if (program.module == nullptr) {
    return Answer{.why_empty = fmt::format(
                      "{} cannot be shown: {}", key.ToString(),
                      program.damage.empty() ? "the capture lacks its HLO" : program.damage)};
  }
  const hlo::Instruction* op = op_name.empty() ? nullptr : program.module->Find(op_name);
  if (op == nullptr && !op_name.empty()) {
    return absl::NotFoundError(fmt::format("{} has no op called '{}'", key.ToString(), op_name));
  }
  absl::StatusOr<Answer> answer = fill({key, program, *program.module, op});
  if (!answer.ok()) return WithContext(key.ToString(), answer.status());
  if (!choice.note.empty()) answer->notes.insert(answer->notes.begin(), choice.note);
  return answer;
}

TableColumn ProgramColumn() {
  return {"program", Unit::kText, "The program's name", TableColumn::kDetail};
}

TableColumn ProgramIdColumn() {
  return {"program_id", Unit::kText, "And its id", TableColumn::kDetail};
}

TableColumn FrameworkOpColumn() {
  return {"framework_op", Unit::kLongText, "The framework's name for the op", TableColumn::kDetail};
}

TableColumn SourceColumn() {
  return {"source", Unit::kLongText, "The file and line that the op came from",
          TableColumn::kDetail};
}

}  // namespace fleetprof
