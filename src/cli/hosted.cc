// The commands that hosted viewers and their images run. docs/hosted-viewers.md describes them.
#include <fmt/format.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <memory>

#include "base/standard_error.h"
#include "base/typed_input.h"
#include "cli/commands.h"
#include "cli/hosting_flags.h"
#include "deploy/hosting/files.h"
#include "deploy/hosting/pod.h"
#include "deploy/hosting/proxy/agent.h"
#include "deploy/hosting/vm.h"
#include "store/json_node.h"

namespace fleetprof::cli {
namespace {

struct BundleOptions {
  std::string output;
  std::string log_directory;
};

struct ProxyOptions {
  std::string registration_file;
  std::string outcome_file;
  std::string viewer;
};

absl::Status StageAndPrintMetadata(const hosting::Bundle& bundle, const std::string& directory) {
  FP_ASSIGN_OR_RETURN(const Location logs, Location::Parse(directory));
  FP_ASSIGN_OR_RETURN(const hosting::StagedBundle staged, hosting::StageBundle(bundle, logs));
  std::vector<std::string> members;
  for (const auto& [key, value] : hosting::VmMetadata(staged, logs)) {
    members.push_back(fmt::format("  {}: {}", JsonQuote(key), JsonQuote(value)));
  }
  fmt::print("{{\n{}\n}}\n", fmt::join(members, ",\n"));
  return absl::OkStatus();
}

Exit RunBundle(const BundleOptions& options) {
  if (options.output.empty() == options.log_directory.empty()) {
    return Fail(absl::InvalidArgumentError("give either --output or --log-directory"),
                Exit::kUsage);
  }
  const absl::StatusOr<hosting::Bundle> bundle = hosting::MakeBundle();
  if (!bundle.ok()) return Fail(bundle.status());
  const absl::Status status = options.output.empty()
                                  ? StageAndPrintMetadata(*bundle, options.log_directory)
                                  : hosting::ReplaceFile(options.output, bundle->archive);
  if (!status.ok()) return Fail(status);
  if (!options.output.empty()) fmt::print("{}  {}\n", bundle->sha256, options.output);
  return Exit::kDone;
}

absl::StatusOr<std::string> RegisterAndSave(const std::string& file) {
  FP_ASSIGN_OR_RETURN(const hosting::ProxyRegistration registration, hosting::RegisterThisVm());
  FP_RETURN_IF_ERROR(hosting::SaveRegistration(registration, file));
  return registration.Url();
}

Exit RunRegister(const ProxyOptions& options) {
  const absl::StatusOr<std::string> url = RegisterAndSave(options.registration_file);
  // Written in place: a pod's termination log is a mount point, which no rename can replace.
  if (!options.outcome_file.empty() && !(std::ofstream(ExpandHome(options.outcome_file))
                                         << url.value_or(MessageOf(url.status())) << std::flush)) {
    return Fail(ErrnoError("cannot write " + options.outcome_file, errno));
  }
  if (!url.ok()) return Fail(url.status());
  fmt::print("{}\n", *url);
  return Exit::kDone;
}

Exit RunAgent(const ProxyOptions& options) {
  const absl::StatusOr<Address> viewer = Address::Parse(options.viewer, hosting::kVmViewerPort);
  if (!viewer.ok()) return Fail(WithContext("--viewer", viewer.status()), Exit::kUsage);
  const absl::StatusOr<std::string> token = TokenFromEnvironment();
  if (!token.ok()) return Fail(token.status(), Exit::kUsage);
  const absl::StatusOr<hosting::ProxyRegistration> registration =
      hosting::LoadRegistration(options.registration_file);
  if (!registration.ok()) return Fail(registration.status());
  // A container's first process gets no signal that it has no handler for.
  for (const int number : {SIGINT, SIGTERM}) std::signal(number, [](int) { _exit(0); });
  std::signal(SIGPIPE, SIG_IGN);
  PrintToStderr("Forwarding {} to {}.\n", registration->Url(), viewer->ToString());
  hosting::RunProxyAgent(*registration, {*viewer, *token},
                         [](const absl::Status& trouble) { Fail(trouble); });
}

Flag RegistrationFlag(ProxyOptions& options) {
  return {"--registration", "FILE", "Where the name at the proxy is kept",
          &options.registration_file, true};
}

}  // namespace

Command BundleCommand() {
  const auto options = std::make_shared<BundleOptions>();
  return {.name = "bundle",
          .example = "fleetprof bundle --output fleetprof.tar.gz",
          .flags = {{"-o,--output", "FILE", "Pack this program with its libraries, as a .tar.gz",
                     &options->output},
                    {"-l,--log-directory", "URL",
                     "Stage that archive for this directory, and print a VM's metadata as JSON",
                     &options->log_directory}},
          .run = [options] { return RunBundle(*options); }};
}

Command ProxyRegisterCommand() {
  const auto options = std::make_shared<ProxyOptions>();
  return {.name = "proxy-register",
          .example = "fleetprof proxy-register --registration proxy.json",
          .flags = {RegistrationFlag(*options),
                    {"--outcome-file", "FILE", "Also write the URL here, or why there is none",
                     &options->outcome_file}},
          .run = [options] { return RunRegister(*options); }};
}

Command ProxyAgentCommand() {
  const auto options = std::make_shared<ProxyOptions>();
  return {.name = "proxy-agent",
          .example = "fleetprof proxy-agent --registration proxy.json --viewer 127.0.0.1:6006",
          .flags = {RegistrationFlag(*options),
                    {"--viewer", "HOST:PORT", "It is sent FLEETPROF_TOKEN, if that is set",
                     &options->viewer, true}},
          .run = [options] { return RunAgent(*options); }};
}

}  // namespace fleetprof::cli
