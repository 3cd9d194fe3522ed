#include "import/xla/hlo/message.h"

#include <protozero/pbf_reader.hpp>

namespace fleetprof::hlo {
namespace {

// Stops once `visit` returns false.
template <typename Visit>
bool Scan(std::string_view message, const Visit& visit) {
  protozero::pbf_reader reader(message.data(), message.size());
  const auto position = [&] { return message.size() - reader.length(); };
  try {
    for (size_t begin = 0; reader.next(); begin = position()) {
      Field field{.number = reader.tag()};
      if (reader.wire_type() == protozero::pbf_wire_type::varint) {
        field.varint = reader.get_int64();
      } else if (reader.wire_type() == protozero::pbf_wire_type::length_delimited) {
        const protozero::data_view view = reader.get_view();
        field.bytes = {view.data(), view.size()};
      } else {
        const size_t value = position();
        reader.skip();
        field.bytes = message.substr(value, position() - value);
      }
      field.encoded = message.substr(begin, position() - begin);
      if (!visit(field)) break;
    }
  } catch (const protozero::exception&) {
    return false;
  }
  return true;
}

}  // namespace

bool Field::AppendTo(Ints& values) const {
  if (varint) values.push_back(*varint);
  try {
    for (const char* at = bytes.begin(); at != bytes.end();) {
      values.push_back(static_cast<int64_t>(protozero::decode_varint(&at, bytes.end())));
    }
  } catch (const protozero::exception&) {
    return false;
  }
  return true;
}

bool Message::ForEach(absl::FunctionRef<void(const Field&)> visit) const {
  return Scan(bytes_, [&](const Field& field) {
    visit(field);
    return true;
  });
}

std::optional<Field> Message::Find(uint32_t number) const {
  std::optional<Field> found;
  Scan(bytes_, [&](const Field& field) {
    if (field.number == number) found = field;
    return !found;
  });
  return found;
}

std::vector<Message> Message::Children(uint32_t number) const {
  std::vector<Message> children;
  ForEach([&](const Field& field) {
    if (field.number == number) children.emplace_back(field.bytes);
  });
  return children;
}

Ints Message::List(uint32_t number) const {
  Ints values;
  ForEach([&](const Field& field) {
    if (field.number == number) field.AppendTo(values);
  });
  return values;
}

}  // namespace fleetprof::hlo
