/* Pair rules: scalar C that visits each neighbour in continuous space, compiled to SIMD code.
 *
 * In lockstep, consecutive agents occupy the lanes of a vector, and each candidate neighbour is
 * tested against all of them, in storage order. Every agent therefore visits its neighbours in the
 * same order at any lane count, and its sums are bit-identical. */
#pragma once

#include <agency/detail/pair_rule.h>

/* Defines the rule `name`, for a kind in continuous space, from three functions:
 *
 *     Sums init(const State *self, const Settings *settings);
 *     void accumulate(Sums *sums, const State *other, float dx, float dy);  // Typed like x and y.
 *     void update(ag_agent *self, const Sums *sums);
 *
 * `accumulate` receives each other agent of the kind that is closer than the world's radius, and
 * the shortest displacement to it. It should modify only `sums`, in which `init` also stores any
 * other input that it needs. Both read agents as ag_nearby does, and `init` may be called more than
 * once for an agent. The last arguments name every member of Sums, in order: up to 64 numbers. */
#define AG_PAIR_RULE(name, State, init, accumulate, update, Sums, ...)                             \
    AG_DEFINE_PAIR_RULE_(2, name, State, init, accumulate, update, Sums, __VA_ARGS__)

/* The same for a world with a depth. `accumulate` also receives `dz`, after `dy`. */
#define AG_PAIR_RULE_3D(name, State, init, accumulate, update, Sums, ...)                          \
    AG_DEFINE_PAIR_RULE_(3, name, State, init, accumulate, update, Sums, __VA_ARGS__)

/* Replaces a rule's `accumulate` argument, to visit up to eight kinds in the order listed. Each
 * entry is `(kind, Other, get_radius, accumulate)`, where `Other` is that kind's state type, with
 * coordinates of the same type as in `State`:
 *
 *     double get_radius(const Settings *settings);
 *     void accumulate(Sums *sums, const Other *other, float dx, float dy);
 *
 * The rule's own kind is visited only if it is listed. */
#define AG_NEIGHBOUR_KINDS(...) (__VA_ARGS__)
