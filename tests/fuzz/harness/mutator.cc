#include "harness/mutator.h"

#include <bit>
#include <cmath>
#include <random>
#include <vector>

#include "import/xla/hlo/message.h"
#include "support/proto_fields.h"

extern "C" size_t LLVMFuzzerMutate(uint8_t* data, size_t size, size_t room);

namespace fleetprof::test {
namespace {

using hlo::Field;
using protozero::pbf_wire_type;

// None unless all of it is fields.
std::vector<Field> FieldsIn(std::string_view bytes) {
  std::vector<Field> fields;
  if (!hlo::Message(bytes).ForEach([&](const Field& field) { fields.push_back(field); })) return {};
  return fields;
}

pbf_wire_type TypeOf(const Field& field) { return pbf_wire_type(field.encoded[0] & 7); }

// A copy makes the same choices again.
class Mutator {
 public:
  explicit Mutator(unsigned chance) : random_(chance) {}

  size_t Below(size_t bound) { return random_() % bound; }
  bool OneIn(size_t times) { return Below(times) == 0; }

  std::string Changed(std::string_view bytes) {
    const std::vector<Field> fields = FieldsIn(bytes);
    if (fields.empty() || OneIn(40)) return ChangedBytes(std::string(bytes));
    std::vector<std::string> parts;
    for (const Field& field : fields) parts.emplace_back(field.encoded);

    const size_t at = OneIn(2) ? Below(fields.size()) : FieldAtByte(fields, Below(bytes.size()));
    if (OneIn(8)) {
      Rearrange(parts, at);
    } else if (OneIn(10)) {
      // Sums overflow only if many values are large.
      for (size_t i = 0; i < fields.size(); ++i) {
        if (fields[i].number == fields[at].number) parts[i] = Mutator(*this).Changed(fields[i]);
      }
    } else {
      parts[at] = Changed(fields[at]);
    }
    std::string joined;
    for (const std::string& part : parts) joined += part;
    return joined;
  }

 private:
  static size_t FieldAtByte(const std::vector<Field>& fields, size_t offset) {
    size_t at = 0;
    while (offset >= fields[at].encoded.size()) offset -= fields[at++].encoded.size();
    return at;
  }

  void Rearrange(std::vector<std::string>& parts, size_t at) {
    const size_t other = Below(parts.size());
    const uint32_t number = 1 + Below(OneIn(4) ? 100 : 8);
    switch (Below(6)) {
      case 0:
        return parts[at].clear();
      case 1:
        return parts[at].swap(parts[other]);
      case 2:
        parts[at] += Int(number, ChangedNumber(0));
        return;
      case 3:
        parts[at] += Sub(number, OneIn(2) ? parts[other] : ChangedBytes(""));
        return;
      default:
        parts.insert(parts.begin() + other, OneIn(4) ? 1 + Below(40) : 1, std::string(parts[at]));
    }
  }

  std::string Changed(const Field& field) {
    if (field.varint) return Int(field.number, ChangedNumber(*field.varint));
    if (TypeOf(field) == pbf_wire_type::length_delimited) {
      return Sub(field.number, Changed(field.bytes));
    }
    constexpr double kEdges[] = {0, -1, 0.5, 1e19, 1e308, -1e308, 5e-324, HUGE_VAL, NAN};
    std::string bytes;
    protozero::pbf_writer(bytes).add_double(field.number, kEdges[Below(std::size(kEdges))]);
    return bytes;
  }

  int64_t ChangedNumber(uint64_t old) {
    const uint64_t power = uint64_t{1} << (OneIn(2) ? 60 + Below(4) : Below(64));
    const uint64_t near_power = power - Below(2);
    const uint64_t step = Below(7) - 3;
    const uint64_t small = Below(32);
    const uint64_t middling = Below(1 << 16);
    const uint64_t choices[] = {near_power, 0 - near_power, old + step, old ^ power,
                                old * 2,    old / 2,        small,      middling};
    return std::bit_cast<int64_t>(choices[Below(std::size(choices))]);
  }

  // From no bytes, libFuzzer often makes a whole word of its dictionary.
  std::string ChangedBytes(std::string bytes) {
    if (bytes.size() < 48 && OneIn(3)) bytes.clear();
    const size_t size = bytes.size();
    bytes.resize(size + 64);
    bytes.resize(LLVMFuzzerMutate(reinterpret_cast<uint8_t*>(bytes.data()), size, bytes.size()));
    return bytes;
  }

  std::mt19937_64 random_;
};

}  // namespace

std::string Mutate(std::string_view input, std::span<const std::string> seeds, unsigned chance) {
  Mutator mutator(chance);
  if (input.size() < 2 || mutator.OneIn(50)) input = seeds[mutator.Below(seeds.size())];
  return mutator.Changed(input);
}

}  // namespace fleetprof::test
