#pragma once

#include <absl/container/flat_hash_set.h>
#include <optional>
#include <string_view>
#include <vector>
#include "model/host_model.h"

namespace fleetprof {

// An Op whose text lies in the trace.
struct OpKey {
  // The type gives the program.
  static OpKey Of(Op::Place place, std::string_view name, const EventType& type = {},
                  std::string_view scope = {}) {
    return {place, name, type.program_id, type.program, scope};
  }

  Op::Place place;
  std::string_view name;
  std::optional<uint64_t> program_id;
  std::string_view program;
  std::string_view scope;
  std::string_view signature;

  auto operator<=>(const OpKey&) const = default;
};

// Gives equal ops one number, while an importer labels its types.
class OpTable {
 public:
  // For about this many ops.
  explicit OpTable(size_t ops);
  OpTable(const OpTable&) = delete;

  OpId Intern(const OpKey& key);

  // Types come in no set order, so this sorts the ops, and numbers them anew in the model's labels.
  void MoveInto(HostModel& model) const;

 private:
  // The set holds only numbers, and looks their keys up.
  struct ByKey {
    using is_transparent = void;

    size_t operator()(const OpKey& key) const;
    size_t operator()(OpId id) const { return (*this)((*keys)[id]); }
    bool operator()(OpId id, const OpKey& key) const { return (*keys)[id] == key; }
    bool operator()(OpId a, OpId b) const { return a == b; }

    const std::vector<OpKey>* keys;
  };

  std::vector<OpKey> keys_;
  absl::flat_hash_set<OpId, ByKey, ByKey> ids_;
  OpId latest_ = 0;
};

}  // namespace fleetprof
