#include "model/op_table.h"
#include <endian.h>
#include <algorithm>
#include <array>
#include <bit>
#include "base/parallel_blocks.h"

namespace fleetprof {
namespace {

// The place and the first letters of the name, as numbers that sort as they do.
using Prefix = std::pair<uint64_t, uint64_t>;

Prefix PrefixOf(const OpKey& key) {
  std::array<char, 16> bytes{static_cast<char>(key.place)};
  key.name.copy(&bytes[1], bytes.size() - 1);
  const auto words = std::bit_cast<std::array<uint64_t, 2>>(bytes);
  return {be64toh(words[0]), be64toh(words[1])};
}

}  // namespace

size_t OpTable::ByKey::operator()(const OpKey& key) const {
  const auto text = [](std::string_view each) {
    return absl::string_view(each.data(), each.size());
  };
  return absl::HashOf(text(key.name), text(key.scope), text(key.signature),
                      key.program_id.value_or(0), text(key.program_id ? "" : key.program));
}

OpTable::OpTable(size_t ops) : ids_(0, ByKey{&keys_}, ByKey{&keys_}) {
  ids_.reserve(ops);
  keys_.reserve(ops);
}

OpId OpTable::Intern(const OpKey& key) {
  // The devices of a host mostly list the same ops in the same order.
  if (latest_ + 1 < keys_.size() && keys_[latest_ + 1] == key) return ++latest_;
  return latest_ = *ids_.lazy_emplace(key, [&](const auto& make) {
    keys_.push_back(key);
    make(static_cast<OpId>(keys_.size() - 1));
  });
}

void OpTable::MoveInto(HostModel& model) const {
  std::vector<std::pair<Prefix, OpId>> order;
  order.reserve(keys_.size());
  for (const OpKey& key : keys_) order.emplace_back(PrefixOf(key), order.size());
  const auto precedes = [&](const auto& a, const auto& b) {
    return a.first != b.first ? a.first < b.first : keys_[a.second] < keys_[b.second];
  };
  const std::array cuts = {order.begin(), order.begin() + std::ssize(order) / 2, order.end()};
  ParallelFor(2, [&](size_t half) { std::sort(cuts[half], cuts[half + 1], precedes); });
  std::inplace_merge(cuts[0], cuts[1], cuts[2], precedes);

  std::vector<OpId> numbers(keys_.size());
  model.ops.resize(keys_.size());
  ParallelForBlocks(order.size(), [&](size_t i) {
    const auto& [place, name, program_id, program, scope, signature] = keys_[order[i].second];
    numbers[order[i].second] = i;
    model.ops[i] = {place,
                    std::string(name),
                    program_id,
                    std::string(program),
                    std::string(scope),
                    std::string(signature)};
  });
  const auto renumber = [&](std::vector<Label>& labels) {
    for (Label& label : labels) label.op = label.op == kNoOp ? kNoOp : numbers[label.op];
  };
  for (PlaneLabels& plane : model.labels) {
    renumber(plane.usual);
    for (auto& [role, labels] : plane.by_role) renumber(labels);
  }
}

}  // namespace fleetprof
