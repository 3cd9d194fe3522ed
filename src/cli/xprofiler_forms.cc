#include "cli/xprofiler_forms.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <map>
#include <optional>

#include "base/text.h"

namespace fleetprof::cli {
namespace {

enum class Arity { kNone, kOne, kSeveral };

struct KnownFlag {
  std::string name;  // The long one.
  Arity arity;
};

Arity ArityOf(const Flag& flag) {
  if (std::holds_alternative<bool*>(flag.target)) return Arity::kNone;
  return std::holds_alternative<std::vector<std::string>*>(flag.target) ? Arity::kSeveral
                                                                        : Arity::kOne;
}

// A negative number is a value, and so is text with a space, such as a filter.
bool IsFlag(std::string_view word) {
  return word.size() > 1 && word[0] == '-' &&
         std::isdigit(static_cast<unsigned char>(word[1])) == 0;
}
bool IsValue(std::string_view word) {
  return !IsFlag(word) || word.substr(0, word.find('=')).find(' ') != std::string_view::npos;
}

class Reader {
 public:
  Reader(const Command& command, std::span<const std::string> words)
      : forms_(*command.xprofiler), rest_(words) {
    known_ = {{"-h", {"--help", Arity::kNone}}, {"--help", {"--help", Arity::kNone}}};
    for (const Flag& flag : command.flags) {
      const std::vector<std::string_view> names = Split(flag.names, ",");
      for (const std::string_view name : names) {
        known_[std::string(name)] = {std::string(names.back()), ArityOf(flag)};
      }
    }
  }

  absl::StatusOr<PlainWords> Read() && {
    for (bool flags_ended = false; !rest_.empty();) {
      const std::string word = Take();
      if (word == "--" && !flags_ended) {
        flags_ended = true;
      } else if (flags_ended || !IsFlag(word)) {
        plain_.warnings.push_back(fmt::format("'{}' belongs to no flag, and is ignored", word));
      } else {
        FP_RETURN_IF_ERROR(word.starts_with("--") ? ReadLong(word) : ReadShort(word));
      }
    }
    for (const auto& [name, words] : given_) {
      plain_.words.insert(plain_.words.end(), words.begin(), words.end());
    }
    return std::move(plain_);
  }

 private:
  std::string Take() {
    std::string word = rest_.front();
    rest_ = rest_.subspan(1);
    return word;
  }

  absl::Status ReadLong(const std::string& word) {
    const size_t equals = word.find('=');
    std::string name = word.substr(0, equals);
    if (!known_.contains(name)) {
      std::vector<std::string> candidates = forms_.flags;
      candidates.emplace_back("--help");
      std::erase_if(candidates, [&](const std::string& each) { return !each.starts_with(name); });
      if (candidates.empty()) return ReadUnknown(word);
      if (candidates.size() > 1) {
        return absl::InvalidArgumentError(
            fmt::format("{} could be {}", name, fmt::join(candidates, " or ")));
      }
      name = candidates.front();
    }
    if (equals == std::string::npos) return ReadValues(known_.at(name), std::nullopt);
    return ReadValues(known_.at(name), word.substr(equals + 1));
  }

  // Switches may run together, and the last flag's value may follow at once: -qvzZONE.
  absl::Status ReadShort(const std::string& word) {
    std::vector<const KnownFlag*> flags;
    size_t end = 1;
    while (end < word.size() && (flags.empty() || flags.back()->arity == Arity::kNone)) {
      const auto found = known_.find({'-', word[end++]});
      if (found == known_.end()) return ReadUnknown(word);
      flags.push_back(&found->second);
    }
    for (const KnownFlag* flag : flags) {
      std::optional<std::string> value;
      if (flag->arity != Arity::kNone && end < word.size()) {
        value = word.substr(word[end] == '=' ? end + 1 : end);
      }
      FP_RETURN_IF_ERROR(ReadValues(*flag, value));
    }
    return absl::OkStatus();
  }

  absl::Status ReadValues(const KnownFlag& flag, const std::optional<std::string>& attached) {
    if (flag.arity == Arity::kNone) {
      given_[flag.name] = {flag.name};
      return attached ? absl::InvalidArgumentError(flag.name + " takes no value")
                      : absl::OkStatus();
    }
    std::vector<std::string> values;
    if (attached) values.push_back(*attached);
    while (!rest_.empty() && IsValue(rest_[0]) &&
           (values.empty() || flag.arity == Arity::kSeveral)) {
      values.push_back(Take());
    }
    // An unset variable must not pass for a flag that was left out.
    if (values.empty() || std::ranges::count(values, "") > 0) {
      return absl::InvalidArgumentError(
          flag.name + (values.empty() ? " needs a value" : ": the value is empty"));
    }

    std::vector<std::string>& words = given_[flag.name];
    if (flag.arity == Arity::kSeveral && !forms_.lists_add_up && !words.empty()) {
      plain_.warnings.push_back(fmt::format(
          "only the last {0} counts. To give several values, write {0} A B", flag.name));
    }
    if (flag.arity == Arity::kOne || !forms_.lists_add_up) words.clear();
    for (const std::string& value : values) words.push_back(flag.name + "=" + value);
    return absl::OkStatus();
  }

  absl::Status ReadUnknown(std::string word) {
    if (forms_.extras == nullptr)
      return absl::InvalidArgumentError(word + " is not a flag of this command");
    const size_t name_length = std::min(word.find('='), word.size());
    const bool spaced = name_length == word.size();
    if (!word.starts_with("--") && name_length > 2) word.insert(0, "-");

    std::vector<std::string> value;
    while (spaced && !rest_.empty() && !rest_[0].starts_with('-')) value.push_back(Take());
    std::vector<std::string>& extras = *forms_.extras;
    const size_t place =
        spaced ? spaced_.try_emplace(word, extras.size()).first->second : extras.size();
    extras.resize(std::max(extras.size(), place + 1));
    extras[place] = value.empty() ? word : fmt::format("{}={}", word, fmt::join(value, " "));
    return absl::OkStatus();
  }

  const XprofilerForms& forms_;
  std::span<const std::string> rest_;
  std::map<std::string, KnownFlag> known_;
  std::map<std::string, std::vector<std::string>> given_;
  std::map<std::string, size_t> spaced_;  // Where such extras stand, since a repeat replaces one.
  PlainWords plain_;
};

}  // namespace

absl::StatusOr<PlainWords> ToPlainWords(const Command& command,
                                        std::span<const std::string> words) {
  return Reader(command, words).Read();
}

}  // namespace fleetprof::cli
