/* Rejects a floating-point time or tally at compile time, where C would silently truncate it. Each
 * macro wraps the function of the same name. Not part of the API. */
#pragma once

#include <agency/agent.h>

[[gnu::error("a time is an integer number of nanoseconds: use ag_seconds(seconds)")]]
void *ag_reject_fractional_time_(ag_agent *self, ...);
[[gnu::error("a tally is an integer: sum fractions with a metric's .reduce")]]
void ag_reject_fractional_tally_(ag_agent *self, ...);

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses, bugprone-assignment-in-if-condition)
/* Selects `function`, or `otherwise` if the trailing expression is floating-point. */
#define AG_IF_INTEGER_(function, otherwise, ...)                                                   \
    _Generic(*(__typeof__(__VA_ARGS__) *)0, float: otherwise, double: otherwise, default: function)
#define AG_CHECK_TIME_(function, ...)                                                              \
    AG_IF_INTEGER_(function, ag_reject_fractional_time_, __VA_ARGS__)

#define ag_tally(self, tally, amount)                                                              \
    AG_IF_INTEGER_(ag_tally, ag_reject_fractional_tally_, +(amount))(self, tally, amount)
#define ag_sleep(self, time) AG_CHECK_TIME_(ag_sleep, time)(self, time)
#define ag_latency_set(self, time) AG_CHECK_TIME_(ag_latency_set, time)(self, time)
#define ag_timer_start(self, time, ...)                                                            \
    AG_CHECK_TIME_(ag_timer_start, time)(self, time, __VA_ARGS__)

/* Here the time follows an argument that may contain commas, so both are read as one comma
 * expression, whose type is the time's. The assignment is never evaluated: it only suppresses the
 * warning about an unused left operand. */
#define ag_await(self, ...)                                                                        \
    AG_CHECK_TIME_(ag_await, *(ag_match *)0 = __VA_ARGS__)(self, __VA_ARGS__)
#define ag_ask(self, to, type, ...)                                                                \
    AG_CHECK_TIME_(ag_ask, *(const void **)0 = __VA_ARGS__)(self, to, type, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses, bugprone-assignment-in-if-condition)
// clang-format on
