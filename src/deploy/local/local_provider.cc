#include "deploy/local/local_provider.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "base/text.h"
#include "deploy/hosting/bundle.h"
#include "deploy/hosting/libraries.h"
#include "deploy/local/records.h"

namespace fleetprof::deploy {
namespace {

// It becomes a file's name.
bool IsFitName(std::string_view name) {
  const auto is_alnum = [](unsigned char c) { return std::isalnum(c) != 0; };
  return name.size() <= 100 && is_alnum(name[0]) && std::ranges::all_of(name, [&](char c) {
           return is_alnum(c) || c == '-' || c == '_' || c == '.';
         });
}

absl::StatusOr<std::string> ThisProgram() {
  if (const auto bundle = hosting::RunningBundle()) return hosting::ProgramIn(*bundle);
  std::error_code error;
  std::string program = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error) return ErrnoError("cannot find this program's file", error.value());
  return program;
}

std::string StatusOf(const Record& record) {
  if (!record.readable) return "unreadable";
  if (record.process.IsElsewhere()) return "elsewhere";
  if (!record.process.IsRunning()) return "stopped";
  return record.instance.url.empty() ? "starting" : "running";
}

Instance InstanceOf(const Record& record) {
  Instance instance = record.instance;
  instance.name = record.key;
  instance.zone = kLocalZone;
  instance.status = StatusOf(record);
  if (!instance.running()) instance.url.clear();  // The port may be another program's by now.
  return instance;
}

// `serve` prints its URL once it has read the directory and listens.
absl::StatusOr<bool> HasPrintedUrl(const std::string& log, Record& record) {
  const std::string_view whole_lines = std::string_view(log).substr(0, log.rfind('\n') + 1);
  for (const std::string_view line : Split(whole_lines, "\n")) {
    if (line.starts_with("http://")) record.instance.url = line;
  }
  return !record.instance.url.empty();
}

class LocalProvider final : public Provider {
 public:
  explicit LocalProvider(ProviderContext context)
      : context_(std::move(context)), records_("instances", context_) {}

  absl::StatusOr<std::vector<Instance>> List(const ListRequest& /*request*/) override {
    if (context_.command != ProviderContext::Command::kCreate && !context_.extras.empty()) {
      return absl::InvalidArgumentError(fmt::format(
          "there is no flag {}. With -z ZONE it would be passed on to gcloud", context_.extras[0]));
    }
    FP_ASSIGN_OR_RETURN(const std::vector<Record> records, records_.All());
    std::vector<Instance> instances;
    std::ranges::transform(records, std::back_inserter(instances), InstanceOf);
    return instances;
  }

  absl::Status Check(const CreateRequest& request) override {
    if (request.keep_on_failure) {
      context_.progress->PrintLine(
          "--auto-delete-on-failure-off has no effect on this machine: a failure is shown at "
          "once.");
    }
    if (request.name.empty() || IsFitName(request.name)) return absl::OkStatus();
    return absl::InvalidArgumentError(fmt::format(
        "'{}' cannot be a name: use up to 100 letters and digits, and then also '-', '_' and '.'",
        request.name));
  }

  absl::StatusOr<Instance> Create(const CreateRequest& request) override {
    FP_ASSIGN_OR_RETURN(const std::string program, ThisProgram());
    Subprocess serve{.arguments = {program, "serve", request.log_directory.text()}};
    std::ranges::copy(context_.extras, std::back_inserter(serve.arguments));

    const std::string name = request.name.empty() ? NewInstanceName("xprof-") : request.name;
    const Record planned{.key = name,
                         .instance = {.name = name, .log_directory = request.log_directory.text()}};
    const absl::StatusOr<Record> record =
        records_.Launch(planned, serve, request.timeout, HasPrintedUrl);
    if (absl::IsAlreadyExists(record.status())) {
      return absl::AlreadyExistsError(fmt::format(
          "the name {0} is in use. Choose another, or run `fleetprof delete -n {0}`", name));
    }
    if (!record.ok()) return WithContext("the viewer did not start", record.status());
    return InstanceOf(*record);
  }

  absl::StatusOr<TunnelCommand> Forward(const Instance& instance,
                                        const ConnectRequest& /*request*/) override {
    if (instance.running()) return TunnelCommand();
    return absl::FailedPreconditionError(
        fmt::format("{} is {}. `fleetprof create -l {}` starts a viewer here", instance.name,
                    instance.status, ShellQuote(instance.log_directory)));
  }

  absl::Status Delete(std::span<const Instance> instances) override {
    FP_ASSIGN_OR_RETURN(const std::vector<Record> records, records_.All());
    for (const Record& record : records) {
      if (std::ranges::count(instances, record.key, &Instance::name) == 0) continue;
      if (record.readable && record.process.IsElsewhere()) {
        context_.progress->PrintLine(fmt::format(
            "{} was started on {}, so only its record goes. There it may still run, as process {}.",
            record.key, record.process.host, record.process.pid));
      }
      FP_RETURN_IF_ERROR(records_.Remove(record));
    }
    return absl::OkStatus();
  }

 private:
  const ProviderContext context_;
  const Records records_;
};

}  // namespace

std::unique_ptr<Provider> MakeLocalProvider(ProviderContext context) {
  return std::make_unique<LocalProvider>(std::move(context));
}

}  // namespace fleetprof::deploy
