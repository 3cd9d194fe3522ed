#pragma once

#include <map>
#include "base/expansion.h"
#include "import/torch/process_facts.h"

namespace fleetprof::torch {

// Where a call is made.
struct Context {
  uint32_t scope = 0;   // The path of modules and annotations; 0 for none.
  uint32_t source = 0;  // 0 if not known.
  Pass pass = Pass::kOther;
  uint32_t copier = kAbsent;  // As a CallSite's.
};

// Gives equal scopes, sources, sites and types one number each.
class SiteTable {
 public:
  // Both must outlive it. It adds to the trace's types and the facts' sites and origins.
  SiteTable(Trace& trace, ProcessFacts& facts);

  // The numbers of a scope's name and of a line of source.
  uint32_t TextOf(std::string_view text);
  uint32_t ScopeIn(uint32_t outer, uint32_t name, bool is_module);
  // The scope of that name among `scope` and those around it; 0 if there is none.
  uint32_t Around(uint32_t scope, uint32_t name) const;

  uint32_t SiteOf(uint32_t op, Context context);
  uint32_t TypeOf(size_t plane, const TypeOrigin& origin);

  // An error if the sites' names have grown out of proportion to the file.
  absl::Status status() const { return allowance_.status(); }

 private:
  struct Scope {
    uint32_t outer;
    uint32_t name;
    uint32_t depth;
    uint32_t ordinal = kAbsent;  // Of a module, among those of its class in `outer`.
    // Each is made when first needed.
    std::string_view path;
    std::string_view local_path;
  };

  struct KindText {
    std::string_view name;
    std::optional<std::string> inputs;
  };

  std::string_view Keep(std::string_view text);
  const Scope& WithPaths(uint32_t scope);

  Trace& trace_;
  ProcessFacts& facts_;
  TextAllowance allowance_;
  std::vector<KindText> kind_texts_;  // Beside the kinds; each is made when first needed.
  std::vector<std::string_view> texts_ = {""};
  absl::flat_hash_map<std::string_view, uint32_t> text_numbers_;
  std::vector<Scope> scopes_ = {{0, 0, 0}};
  absl::flat_hash_map<std::pair<uint32_t, uint32_t>, uint32_t> scope_numbers_;
  absl::flat_hash_map<std::tuple<uint32_t, uint32_t, uint32_t, Pass, uint32_t>, uint32_t>
      site_numbers_;
  absl::flat_hash_map<std::pair<uint32_t, std::string_view>, uint32_t>
      modules_;                                                          // By scope and class.
  std::vector<absl::flat_hash_map<TypeOrigin, uint32_t>> type_numbers_;  // By plane.
};

}  // namespace fleetprof::torch
