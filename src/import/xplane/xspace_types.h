// Turns an event's metadata id and identifying stats into an index of its plane's types.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <atomic>
#include <bitset>
#include <deque>
#include <mutex>
#include <vector>

#include "import/xplane/xspace_layout.h"
#include "model/trace.h"

namespace fleetprof::xspace {

// What a stat means to the decoder. All others stay in the file.
enum class Role : uint8_t {
  kNone,
  kHloOp,
  kHloModule,
  kHloCategory,
  kProgramId,
  kDeviceOrdinal,
  kStepNumber,
  kStepName,
  kCorrelationId,
  kInputStage,
  kRequest,
  kIsFunction,
  kScope,
  // These do not tell types apart.
  kOuterScope,
  kDeviceDuration,
  kDeviceOffset,
  kRunId,
  kRangeId,
  kGraphId,
};

// What tells one type of event from another. It holds no text, so it is cheap to compare.
struct TypeKey {
  uint64_t metadata_id = 0;
  uint64_t program_id = 0;
  // Or else the scope. It refers to the stat names, unless `inline_text` has the role.
  uint64_t op = 0;
  uint64_t program = 0;
  int32_t device_ordinal = 0;
  uint16_t roles = 0;  // One bit for each role that the event has a stat for.
  uint16_t inline_text = 0;

  static uint16_t Bit(Role role) { return 1U << static_cast<unsigned>(role); }
  bool Has(Role role) const { return (roles & Bit(role)) != 0; }
  void Set(Role role, uint64_t value, bool is_inline_text) {
    if (role == Role::kRequest && value != UINT64_MAX) return;  // Only a root of level -1 is one.
    if (role == Role::kIsFunction && value != 0) return;        // Only an eager call is told apart.
    if (role == Role::kHloOp || role == Role::kScope) op = value;
    if (role == Role::kHloModule) program = value;
    if (role == Role::kProgramId) program_id = value;
    if (role == Role::kDeviceOrdinal) device_ordinal = static_cast<int32_t>(value);
    roles |= Bit(role);
    inline_text = (inline_text & ~Bit(role)) | (is_inline_text ? Bit(role) : 0);
  }
  bool operator==(const TypeKey&) const = default;

  template <typename H>
  friend H AbslHashValue(H hash, const TypeKey& key) {
    return H::combine(std::move(hash), key.metadata_id, key.program_id, key.op, key.program,
                      key.device_ordinal, key.roles);
  }
};

// Fills a plane's types. After ReadMetadata it may be used from many threads at once.
class TypeTable {
 public:
  // Both must outlive the table.
  TypeTable(const PlaneLayout& layout, Plane& plane);

  // Adds a type for each entry of the plane's event metadata.
  absl::Status ReadMetadata(const FileReader& file);

  Role RoleOf(uint64_t stat_id) const { return static_cast<Role>(roles_.Get(stat_id)); }

  size_t size() const { return plane_.types.size(); }  // Once decoding is done.
  bool MayHave(Role role) const { return known_roles_[static_cast<size_t>(role)]; }
  bool is_of_host() const { return plane_.kind == Plane::Kind::kHost; }
  const StatNames& stat_names() const { return layout_.stat_names; }

  // It takes a lock only for a type that is new, or one of very many.
  uint32_t TypeOf(const TypeKey& key) {
    if (const uint32_t plain = key.roles == 0 ? entries_.Get(key.metadata_id) : 0) return plain - 1;
    const size_t home = HomeOf(key);
    for (size_t slot = home; slot < home + kProbes; ++slot) {
      const Refined* known = shortcuts_[slot].load(std::memory_order_acquire);
      if (known == nullptr) break;
      if (known->key == key) return known->type;
    }
    return Refine(key);
  }

  // A number for text that a stat holds itself, for use in a TypeKey. It too rarely takes the lock.
  uint64_t InternText(std::string_view text);

  // For each metadata id, 1 plus the index of its entry. Call it once, when decoding is done.
  IdMap<uint32_t> TakeEntries() { return std::move(entries_); }

 private:
  struct Refined {
    TypeKey key;
    uint32_t type;
  };
  struct KnownText {
    std::string_view text;
    uint64_t number;
  };

  static constexpr size_t kProbes = 4;

  size_t HomeOf(const TypeKey& key) const {
    const uint64_t sum = key.metadata_id + (key.op << 20) + (key.program_id << 40) +
                         (uint64_t{key.roles} << 48) + (uint64_t(key.device_ordinal) << 32);
    return sum * 0x9e3779b97f4a7c15 >> (64 - shortcut_bits_);
  }

  uint32_t Refine(const TypeKey& key);
  EventType TypeFromMetadata(const Metadata& metadata);
  std::string_view TextOf(const TypeKey& key, Role role, uint64_t value);
  std::string_view TextOf(const Stat& stat);
  std::string_view ReferredText(uint64_t id);
  std::string_view Copy(std::string_view text);
  size_t Keep(std::string_view text);

  const PlaneLayout& layout_;
  IdMap<uint8_t> roles_;
  std::bitset<32> known_roles_;
  IdMap<uint32_t> entries_;  // Each entry's index is that of its plain type too.
  // A fixed table in front of `refined_types_`. Slots are set once, and read without the lock.
  const int shortcut_bits_;
  std::vector<std::atomic<const Refined*>> shortcuts_;
  std::vector<std::atomic<const KnownText*>>
      text_shortcuts_;  // Likewise, in front of `index_of_kept_`.

  std::mutex mutex_;  // Guards the rest.
  Plane& plane_;
  absl::flat_hash_map<TypeKey, uint32_t> refined_types_;
  std::deque<Refined> shortcut_targets_;
  std::deque<KnownText> text_targets_;
  std::vector<std::string_view> kept_;
  absl::flat_hash_map<std::string_view, size_t> index_of_kept_;
  absl::flat_hash_map<uint64_t, std::string_view> referred_texts_;
};

}  // namespace fleetprof::xspace
