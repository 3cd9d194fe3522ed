#include "capture/client/wire.h"

#include <algorithm>
#include <optional>
#include <protozero/types.hpp>
#include <span>

#include "capture/client/rank_report.h"
#include "proto/profiler_service.pb.h"

namespace fleetprof {
namespace {

// Reads across the parts of a message. Protobuf's parser would copy the trace, and protozero needs
// it in one piece.
class PartReader {
 public:
  explicit PartReader(std::span<const std::string_view> parts) : later_(parts) {}

  bool AtEnd() {
    for (; current_.empty() && !later_.empty(); later_ = later_.subspan(1)) current_ = later_[0];
    return current_.empty();
  }

  std::optional<uint64_t> Varint() {
    uint64_t value = 0;
    for (int shift = 0; shift < 64 && !AtEnd(); shift += 7) {
      const auto byte = static_cast<unsigned char>(current_[0]);
      current_.remove_prefix(1);
      value |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return value;
    }
    return std::nullopt;
  }

  std::optional<std::vector<std::string_view>> Bytes(uint64_t count) {
    std::vector<std::string_view> parts;
    while (count > 0) {
      if (AtEnd()) return std::nullopt;
      parts.push_back(current_.substr(0, count));
      current_.remove_prefix(parts.back().size());
      count -= parts.back().size();
    }
    return parts;
  }

 private:
  std::string_view current_;
  std::span<const std::string_view> later_;
};

struct ResponseFields {
  bool empty_trace = false;
  SharedBytes xspace;
  std::optional<SharedBytes> rank_report;
  std::vector<SharedBytes> rank_traces;
};

// Reads one field into `reply`, or past it. False if the message is malformed.
bool ReadField(PartReader& reader, const SharedBytes& message, ResponseFields& reply) {
  using protozero::pbf_wire_type;
  const std::optional<uint64_t> tag = reader.Varint();
  if (!tag) return false;
  const uint64_t field = *tag >> 3;
  switch (static_cast<pbf_wire_type>(*tag & 7)) {
    case pbf_wire_type::varint: {
      const std::optional<uint64_t> value = reader.Varint();
      if (field == proto::ProfileResponse::kEmptyTraceFieldNumber) reply.empty_trace = value != 0;
      return value.has_value();
    }
    case pbf_wire_type::length_delimited: {
      const std::optional<uint64_t> length = reader.Varint();
      auto parts = length ? reader.Bytes(*length) : std::nullopt;
      if (!parts) return false;
      SharedBytes bytes{*std::move(parts), message.owner};
      if (field == proto::ProfileResponse::kXspaceFieldNumber) {
        reply.xspace = std::move(bytes);
      } else if (field == proto::ProfileResponse::kRankReportFieldNumber) {
        reply.rank_report = std::move(bytes);
      } else if (field == proto::ProfileResponse::kRankTracesFieldNumber) {
        reply.rank_traces.push_back(std::move(bytes));
      }
      return true;
    }
    case pbf_wire_type::fixed64:
      return reader.Bytes(8).has_value();
    case pbf_wire_type::fixed32:
      return reader.Bytes(4).has_value();
    default:
      return false;
  }
}

void EncodeOptions(const ProfileOptions& options, proto::ProfileOptions& out) {
  out.set_version(1);
  out.set_host_tracer_level(options.host_tracer_level);
  out.set_device_tracer_level(options.device_tracer_level);
  out.set_python_tracer_level(options.python_tracer_level);
  out.set_include_dataset_ops(options.include_dataset_ops);
  out.set_enable_hlo_proto(options.enable_hlo_proto);
  out.set_raise_error_on_start_failure(options.device_tracer_level > 0);
  for (const auto& [key, value] : options.advanced_configuration) {
    if (key == kContinuousProfilingKey) continue;
    proto::ProfileOptions::AdvancedValue& entry = (*out.mutable_advanced_configuration())[key];
    if (const auto* text = std::get_if<std::string>(&value)) entry.set_string_value(*text);
    if (const auto* flag = std::get_if<bool>(&value)) entry.set_bool_value(*flag);
    if (const auto* number = std::get_if<int64_t>(&value)) entry.set_int64_value(*number);
  }
}

}  // namespace

std::string EncodeProfileRequest(const ProfileRequest& request) {
  const std::chrono::nanoseconds start = request.start_time.time_since_epoch();
  proto::ProfileRequest out;
  EncodeOptions(request.options, *out.mutable_opts());
  out.mutable_opts()->set_start_timestamp_ns(std::max<int64_t>(start.count(), 0));
  out.mutable_opts()->set_duration_ms(request.duration.count());
  out.set_duration_ms(request.duration.count());
  out.set_repository_root(request.repository_root);
  out.set_session_id(request.session_id);
  out.set_host_name(request.host_name);
  out.set_accepts_ranks(true);
  out.set_handover_ms(std::max<int64_t>(request.handover.count(), 0));
  out.set_emit_xspace(true);
  return out.SerializeAsString();
}

std::string EncodeClockRequest(std::string_view session_id) {
  proto::ProfileRequest out;
  out.mutable_opts()->set_version(1);
  out.mutable_opts()->set_device_type(proto::ProfileOptions::CPU);
  out.mutable_opts()->set_duration_ms(1);
  out.set_duration_ms(1);
  // No folder can be made under this, so a server that would write its trace fails instead.
  out.set_repository_root("/dev/null");
  out.set_session_id(std::string(session_id));
  out.set_host_name("clock");
  out.set_emit_xspace(true);
  return out.SerializeAsString();
}

std::string EncodeTerminateRequest(const std::string& session_id) {
  proto::TerminateRequest out;
  out.set_session_id(session_id);
  return out.SerializeAsString();
}

absl::StatusOr<ProfileReply> DecodeProfileResponse(const SharedBytes& message) {
  ResponseFields fields;
  for (PartReader reader(message.parts); !reader.AtEnd();) {
    if (!ReadField(reader, message, fields)) {
      return absl::DataLossError("its reply is not a profile");
    }
  }
  ProfileReply reply{.xspace = std::move(fields.xspace), .empty_trace = fields.empty_trace};
  if (fields.rank_report) {
    FP_ASSIGN_OR_RETURN(reply.pytorch,
                        DecodeRankReport(fields.rank_report->ToString(), fields.rank_traces));
  }
  return reply;
}

}  // namespace fleetprof
