// What each fuzzer defines, and what it may count on. docs/fuzzing.md says how they are run.
//
// Every input is a protobuf message, whose fields the fuzzer's own file explains. So one mutator
// keeps the framing of all of them whole, and most inputs get past a parser's first checks.
#pragma once

#include <source_location>
#include <string>
#include <string_view>
#include <vector>

#include "import/xla/hlo/message.h"
#include "support/proto_fields.h"
#include "support/temp_dir.h"

namespace fleetprof::test {

using hlo::Message;

// Sound inputs. The program stops at its start unless Try takes each of them.
std::vector<std::string> Seeds();

// Gives the input to the code under test. False if that refused it.
bool Try(Message input);

// Ends the program, which makes the input a finding.
void Require(bool holds, std::source_location where = std::source_location::current());

// Holds the home, the cache and the state directory. The cache is emptied after each input.
const TempDir& Scratch();

// The one of `choices` that a number from an input stands for.
template <typename Choices>
const auto& Choose(const Choices& choices, int64_t number) {
  return choices[static_cast<uint64_t>(number) % std::size(choices)];
}

}  // namespace fleetprof::test
