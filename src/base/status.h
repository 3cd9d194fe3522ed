// Errors are absl::Status values whose message is ready for a user: it names the cause, and the
// remedy where there is one.
#pragma once

#include <absl/status/status.h>
#include <absl/status/statusor.h>

#include <string>
#include <string_view>

namespace fleetprof {

// The message alone. Debian's absl::string_view is not std::string_view, hence the copy.
std::string MessageOf(const absl::Status& status);

// The same code, with the message "<context>: <message>". OK stays OK.
absl::Status WithContext(std::string_view context, const absl::Status& status);

// "<what>: <the system's words for `error_number`>", under the matching code.
absl::Status ErrnoError(std::string_view what, int error_number);

}  // namespace fleetprof

#define FP_RETURN_IF_ERROR(expression)                                            \
  do {                                                                            \
    if (absl::Status fp_status = (expression); !fp_status.ok()) return fp_status; \
  } while (false)

#define FP_CONCAT_INNER(a, b) a##b
#define FP_CONCAT(a, b) FP_CONCAT_INNER(a, b)

// FP_ASSIGN_OR_RETURN(auto value, MayFail());
// NOLINTBEGIN(bugprone-macro-parentheses): `target` is a declaration.
#define FP_ASSIGN_OR_RETURN(target, expression)                                               \
  auto FP_CONCAT(fp_result_, __LINE__) = (expression);                                        \
  if (!FP_CONCAT(fp_result_, __LINE__).ok()) return FP_CONCAT(fp_result_, __LINE__).status(); \
  target = *std::move(FP_CONCAT(fp_result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)
