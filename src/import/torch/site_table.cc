#include "import/torch/site_table.h"
#include <fmt/core.h>
#include "import/torch/names.h"
#include "import/torch/shapes.h"

namespace fleetprof::torch {

SiteTable::SiteTable(Trace& trace, ProcessFacts& facts)
    : trace_(trace),
      facts_(facts),
      allowance_(trace.source_bytes),
      kind_texts_(facts.kinds.size()),
      type_numbers_(trace.planes.size()) {
  facts.origins.resize(trace.planes.size());
}

std::string_view SiteTable::Keep(std::string_view text) {
  allowance_.Spend(text.size());
  return allowance_.IsOverdrawn() ? "\n" : trace_.planes[kHostPlane].Keep(text);
}

uint32_t SiteTable::TextOf(std::string_view text) {
  if (const auto known = text_numbers_.find(text); known != text_numbers_.end())
    return known->second;
  texts_.push_back(Keep(text));
  return text_numbers_[texts_.back()] = texts_.size() - 1;
}

uint32_t SiteTable::ScopeIn(uint32_t outer, uint32_t name, bool is_module) {
  // Recursion would otherwise give each op a name as long as the trace.
  constexpr uint32_t kDeepest = 48;
  if (scopes_[outer].depth == kDeepest) return outer;
  const auto [entry, is_new] = scope_numbers_.try_emplace({outer, name}, scopes_.size());
  if (!is_new) return entry->second;
  scopes_.push_back({outer, name, scopes_[outer].depth + 1});
  if (is_module) scopes_.back().ordinal = modules_[{outer, StemOfScope(texts_[name])}]++;
  return entry->second;
}

uint32_t SiteTable::Around(uint32_t scope, uint32_t name) const {
  while (scope != 0 && scopes_[scope].name != name) scope = scopes_[scope].outer;
  return scope;
}

const SiteTable::Scope& SiteTable::WithPaths(uint32_t scope) {
  Scope& own = scopes_[scope];
  if (scope == 0 || !own.path.empty()) return own;
  const Scope& outer = WithPaths(own.outer);
  const std::string_view name = texts_[own.name];
  const std::string_view slash = own.outer == 0 ? "" : "/";
  own.path = Keep(fmt::format("{}{}{}", outer.path, slash, name));
  own.local_path =
      Keep(own.ordinal == kAbsent
               ? fmt::format("{}{}{}", outer.local_path, slash, name)
               : fmt::format("{}{}{}{}", outer.local_path, slash, StemOfScope(name), own.ordinal));
  return own;
}

uint32_t SiteTable::SiteOf(uint32_t op, Context context) {
  const auto [entry, is_new] = site_numbers_.try_emplace(
      {op, context.scope, context.source, context.pass, context.copier}, facts_.sites.size());
  if (!is_new) return entry->second;
  CallSite& site = facts_.sites.emplace_back(
      CallSite{.op = op, .signature = "\n", .pass = context.pass, .copier = context.copier});
  if (allowance_.IsOverdrawn()) return entry->second;
  std::optional<std::string>& inputs = kind_texts_[op].inputs;
  if (!inputs) inputs = DescribeInputs(facts_.kinds[op]);
  const Scope& scope = WithPaths(context.scope);
  site.layer = scope.path;
  site.local_layer = scope.local_path;
  std::string text;
  const auto add = [&](std::string_view part) {
    text.append(part).append(part.empty() ? "" : "/");
  };
  if (context.pass == Pass::kBackward || context.pass == Pass::kRecomputation)
    add(NameOf(context.pass));
  add(scope.path);
  if (context.copier != kAbsent) add(facts_.kinds[context.copier].name);
  site.name = Keep(text.append(facts_.kinds[op].name));
  site.signature = Keep(text.assign(*inputs).append("\n").append(texts_[context.source]));
  return entry->second;
}

uint32_t SiteTable::TypeOf(size_t plane, const TypeOrigin& origin) {
  std::vector<EventType>& types = trace_.planes[plane].types;
  const auto [entry, is_new] = type_numbers_[plane].try_emplace(origin, types.size());
  if (!is_new) return entry->second;
  const EventKind& kind = facts_.kinds[origin.kind];
  std::string_view& name = kind_texts_[origin.kind].name;
  if (name.empty()) name = Keep(kind.name);
  const bool is_linked = kind.category == Category::kRuntime || IsDeviceWork(kind.category) ||
                         kind.category == Category::kDeviceWait;
  EventType type{.name = name,
                 .long_name = name,
                 .has_correlation_id = is_linked && kind.has_number,
                 .is_replayed = origin.is_replayed};
  if (origin.site != kAbsent) {
    type.scope = facts_.sites[origin.site].name;
    // Each op is given a copy of these.
    allowance_.Spend(name.size() + type.scope.size() + facts_.sites[origin.site].signature.size());
  }
  if (kind.category == Category::kPython) type.scope = name;
  types.push_back(type);
  facts_.origins[plane].push_back(origin);
  return entry->second;
}

}  // namespace fleetprof::torch
