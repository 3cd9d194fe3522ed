#include "import/xla/profile_options.h"

#include <protozero/pbf_reader.hpp>

#include "base/text.h"

namespace fleetprof {
namespace {

using protozero::pbf_reader;
constexpr auto kVarint = protozero::pbf_wire_type::varint;
constexpr auto kDelimited = protozero::pbf_wire_type::length_delimited;

// The message's field, or an empty one.
protozero::data_view FieldOf(pbf_reader message, uint32_t field) {
  return message.next(field, kDelimited) ? message.get_view() : protozero::data_view("");
}

std::string TextOf(protozero::data_view bytes) { return ToValidUtf8({bytes.data(), bytes.size()}); }

std::string FlagText(uint64_t flag) { return flag != 0 ? "true" : "false"; }

std::string AdvancedValue(pbf_reader value) {
  if (!value.next()) return {};
  if (value.wire_type() == kDelimited) return TextOf(value.get_view());
  if (value.wire_type() != kVarint) return {};
  return value.tag() == 2 ? FlagText(value.get_uint64()) : std::to_string(value.get_int64());
}

void TakeNumber(uint32_t field, uint64_t number, RecordedOptions& options) {
  if (field == 1) options.others["include_dataset_ops"] = FlagText(number);
  if (field == 2) options.host_tracer_level = number;
  if (field == 3) options.device_tracer_level = number;
  if (field == 4) options.python_tracer_level = number;
  if (field == 6) options.others["device_type"] = std::to_string(number);
  if (field == 7) options.others["enable_hlo_proto"] = FlagText(number);
  if (field == 8) options.others["start_timestamp_ns"] = std::to_string(number);
  if (field == 9) options.others["duration_ms"] = std::to_string(number);
  if (field == 13) options.others["raise_error_on_start_failure"] = FlagText(number);
}

void TakeBytes(uint32_t field, protozero::data_view bytes, RecordedOptions& options) {
  pbf_reader message(bytes);
  if (field == 10) options.others["repository_path"] = TextOf(bytes);
  if (field == 11 && message.next(1, kVarint)) {
    options.others["host_traceme_filter_mask"] = std::to_string(message.get_uint64());
  }
  if (field == 12) {
    options.others[TextOf(FieldOf(message, 1))] = AdvancedValue(pbf_reader(FieldOf(message, 2)));
  }
  if (field == 14) options.others["session_id"] = TextOf(bytes);
  if (field == 15) options.others["override_hostname"] = TextOf(bytes);
}

}  // namespace

std::optional<RecordedOptions> ParseProfileOptions(std::string_view bytes) {
  RecordedOptions options;
  try {
    for (pbf_reader message(bytes.data(), bytes.size()); message.next();) {
      const uint32_t field = message.tag();
      if (message.wire_type() == kVarint) {
        TakeNumber(field, message.get_uint64(), options);
      } else if (message.wire_type() == kDelimited) {
        TakeBytes(field, message.get_view(), options);
      } else {
        message.skip();
      }
    }
  } catch (const protozero::exception&) {
    return std::nullopt;
  }
  return options;
}

}  // namespace fleetprof
