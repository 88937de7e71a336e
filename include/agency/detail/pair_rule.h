/* The implementation of AG_PAIR_RULE. Not part of the API. */
#pragma once

#include <agency/detail/macros.h>
#include <agency/isa.h>
#include <agency/range.h>
#include <agency/space.h>
#include <math.h>

/* The tests that a span of candidates needs. Each type also needs those of the types before it. */
typedef enum {
    AG_SPAN_PLAIN,        /* The distance test. */
    AG_SPAN_WITH_MEMBERS, /* The span may contain the group's own agents. */
    AG_SPAN_WRAPPED,      /* A displacement may cross the periodic boundary. */
} ag_span_type;

typedef struct {
    uint32_t begin, end; /* Slots. */
    ag_span_type type;
} ag_candidate_span;

enum { AG_MAX_TABLE_SPANS = 20 };

/* The kind of a rule without AG_NEIGHBOUR_KINDS: its own, within the world's radius. */
enum { AG_OWN_KIND_ = INT32_MIN };

/* An iterator over a range's groups: live agents in consecutive slots, one for each SIMD lane. */
typedef struct {
    double radius; /* Of AG_OWN_KIND_. While it is zero, advancing finds no spans. */
    double width, height, depth;
    size_t next_index;     /* In the range. */
    uint32_t first, count; /* The group's slots. */

    const void *candidates;         /* The states that the spans index. */
    bool is_other_kind;             /* No candidate is a member of the group. */
    const ag_candidate_span *spans; /* Every possible neighbour, by cell and then id. */
    uint32_t span_count;
    ag_candidate_span span_storage[AG_MAX_TABLE_SPANS];
} ag_lane_group;

/* Initialises `group` for a lockstep phase. False in a sequential phase. Also false if the rule
 * does not match its kind or the world, which fails the run and empties `range`. */
AG_API bool ag_lane_group_begin(ag_range *range, size_t state_size, int dimension_count,
                                ag_lane_group *group);

/* Fails the run and empties `range` if an entry of AG_NEIGHBOUR_KINDS is invalid. */
AG_API void ag_pair_rule_validate_kind(ag_range *range, int kind, size_t state_size,
                                       size_t coordinate_size, double radius);

/* Advances to the next group of at most `lane_count` agents. False at the end of the range. */
AG_API bool ag_lane_group_advance(ag_range *range, uint32_t lane_count, ag_lane_group *group);

/* Sets the current group's candidates and spans for an entry of AG_NEIGHBOUR_KINDS. */
AG_API void ag_lane_group_find_spans(ag_range *range, int kind, double radius,
                                     ag_lane_group *group);

/* For a sequential phase: ag_nearby with the agent's kind and the world's radius, except that the
 * results have no valid `id` or `kind`, and no valid `dz` in two dimensions. */
AG_API ag_neighbours ag_pair_rule_find_neighbours(ag_agent *self);

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and members.
#define AG_RULE_ENTRY_(isa, target, lanes, name) [isa] = name##_##isa,

/* Omitting a member is a compile error, because its value would be lost. */
#define AG_DECLARE_MEMBER_(Sums, unused, member) __typeof__(((Sums *)0)->member) member;
#define AG_ZERO_MEMBER_(Sums, unused, member) 0,
#define AG_CHECK_MEMBERS_(name, Sums, ...)                                                         \
    static_assert(sizeof(struct { AG_FOR_EACH_ARGUMENT_(AG_DECLARE_MEMBER_, Sums, ~, __VA_ARGS__) }) \
                  == sizeof(Sums), "name every member of " #Sums ", in order");                    \
    _Pragma("GCC diagnostic push")                                                                 \
    _Pragma("GCC diagnostic error \"-Wmissing-field-initializers\"")                               \
    __attribute__((unused)) static const Sums name##_names_every_member = {                        \
        AG_FOR_EACH_ARGUMENT_(AG_ZERO_MEMBER_, Sums, ~, __VA_ARGS__)};                             \
    _Pragma("GCC diagnostic pop")

/* Expands to its arguments in three dimensions, and to nothing in two. */
#define AG_IF_DEPTH_(dimensions, ...) AG_IF_DEPTH_##dimensions(__VA_ARGS__)
#define AG_IF_DEPTH_2(...)
#define AG_IF_DEPTH_3(...) __VA_ARGS__

/* Expands to F(kind, Other, get_radius, accumulate, ...) for each entry of `kinds`. F may use
 * AG_FOR_EACH_ARGUMENT_, which is why this does not. */
#define AG_FOR_EACH_KIND_(F, kinds, ...)                                                           \
    AG_PAD_KINDS_(F, (__VA_ARGS__), AG_REMOVE_PARENTHESES_ kinds)
#define AG_PAD_KINDS_(...) AG_APPLY_KINDS_(__VA_ARGS__, , , , , , , , )
#define AG_APPLY_KINDS_(F, a, k1, k2, k3, k4, k5, k6, k7, k8, excess, ...)                         \
    AG_APPLY_KIND_(F, a, k1) AG_APPLY_KIND_(F, a, k2) AG_APPLY_KIND_(F, a, k3)                     \
    AG_APPLY_KIND_(F, a, k4) AG_APPLY_KIND_(F, a, k5) AG_APPLY_KIND_(F, a, k6)                     \
    AG_APPLY_KIND_(F, a, k7) AG_APPLY_KIND_(F, a, k8) AG_APPLY_KIND_(AG_REJECT_KIND_, a, excess)
#define AG_APPLY_KIND_(F, arguments, ...) __VA_OPT__(                                              \
    AG_CALL_WITH_KIND_(F, AG_REMOVE_PARENTHESES_ __VA_ARGS__, AG_REMOVE_PARENTHESES_ arguments))
#define AG_CALL_WITH_KIND_(F, ...) F(__VA_ARGS__)
#define AG_REJECT_KIND_(...) static_assert(0, "AG_NEIGHBOUR_KINDS has at most eight entries");

#define AG_KEEP_KINDS_(State, kinds) kinds
#define AG_MAKE_OWN_KIND_(State, accumulate) ((AG_OWN_KIND_, State, AG_GET_NO_RADIUS_, accumulate))
#define AG_GET_NO_RADIUS_(settings) 0
#define AG_IS_OWN_KIND_(kind) ((int)(kind) == (int)AG_OWN_KIND_)

#define AG_VALIDATE_KIND_(kind, Other, get_radius, accumulate, State)                              \
    static_assert(sizeof(((Other *)0)->x) == sizeof(((State *)0)->x),                              \
                  #Other " and " #State " need coordinates of the same type");                     \
    if (!AG_IS_OWN_KIND_(kind)) {                                                                  \
        ag_pair_rule_validate_kind(ag_range_, kind, sizeof(Other), sizeof(((Other *)0)->x),        \
                                   get_radius(ag_range_->agent.parameters));                       \
        ag_group_.radius = 0;                                                                      \
    }

#define AG_ACCUMULATE_NEARBY_(kind, Other, get_radius, accumulate, dimensions)                     \
    ag_nearby_ = AG_IS_OWN_KIND_(kind) ? ag_pair_rule_find_neighbours(ag_self_)                    \
        : ag_nearby(ag_self_, kind, get_radius(ag_parameters(ag_self_)));                          \
    for (const ag_neighbour *ag_other_ = ag_nearby_.items; ag_nearby_.count--; ag_other_++)        \
        accumulate(&ag_sums_, (const Other *)ag_other_->state, ag_other_->dx, ag_other_->dy        \
                   AG_IF_DEPTH_(dimensions, , ag_other_->dz));

#define AG_DEFINE_SEQUENTIAL_RULE_(dimensions, name, init, kinds, update, Sums)                    \
    static inline void name##_update_agent(ag_agent *ag_self_) {                                   \
        Sums ag_sums_ = init(ag_state(ag_self_), ag_parameters(ag_self_));                         \
        ag_neighbours ag_nearby_;                                                                  \
        AG_FOR_EACH_KIND_(AG_ACCUMULATE_NEARBY_, kinds, dimensions)                                \
        update(ag_self_, &ag_sums_);                                                               \
    }                                                                                              \
    __attribute__((flatten, noinline)) static void name##_run_sequential(ag_range *ag_range_) {    \
        ag_range_run(ag_range_, name##_update_agent);                                              \
    }

/* Each member of Sums becomes a column with one element for each lane. Between candidates a column
 * is stored as one vector, or two for 64-bit members, which keeps it in registers. An array would
 * stay in memory. */
#define AG_LANE_TYPE_(Sums, member)                                                                \
    __typeof__(_Generic(((Sums *)0)->member, float: 0.0F, double: 0.0,                             \
        default: __builtin_choose_expr(sizeof(((Sums *)0)->member) > 4, (int64_t)0, (int32_t)0)))
#define AG_IS_SPLIT_(Sums, lanes, member) (sizeof(AG_LANE_TYPE_(Sums, member)) > 4 && lanes > 1)
#define AG_DECLARE_VECTORS_(Sums, lanes, member)                                                   \
    AG_LANE_TYPE_(Sums, member) __attribute__((vector_size(                                        \
        lanes * sizeof(AG_LANE_TYPE_(Sums, member)) >> AG_IS_SPLIT_(Sums, lanes, member))))        \
    vector[1 + AG_IS_SPLIT_(Sums, lanes, member)];
#define AG_DECLARE_COLUMN_(Sums, lanes, member) union {                                            \
    AG_LANE_TYPE_(Sums, member) lane[lanes]; AG_DECLARE_VECTORS_(Sums, lanes, member) } member;
#define AG_DECLARE_REGISTERS_(Sums, lanes, member)                                                 \
    struct { AG_DECLARE_VECTORS_(Sums, lanes, member) } member;
#define AG_LOAD_LANE_(sums, columns, member) sums.member = columns.member.lane[ag_lane_];
#define AG_STORE_LANE_(sums, columns, member) columns.member.lane[ag_lane_] = sums.member;

/* Subtracts an opaque zero. Otherwise the compiler would split the loop to call memset. */
#define AG_INIT_LANE_(sums, columns, member) columns.member.lane[ag_lane_] =                       \
    sums.member - (AG_LANE_TYPE_(__typeof__(sums), member))ag_zero_;

/* The loop over lanes must reach the vectoriser without being fully unrolled. Clang then always
 * keeps the columns in memory, so it updates them in place. */
#if defined(__clang__)
#define AG_NO_FULL_UNROLL_ _Pragma("clang loop unroll(disable)")
#define AG_COPY_COLUMN_(to, from, member) (void)to, (void)from;
#define AG_INPUT_ ag_columns_
#define AG_OUTPUT_ ag_columns_
#else
#define AG_NO_FULL_UNROLL_ _Pragma("GCC unroll 2")
#define AG_COPY_COLUMN_(to, from, member)                                                          \
    to.member.vector[0] = from.member.vector[0];                                                   \
    to.member.vector[AG_COUNT(to.member.vector) - 1] =                                             \
        from.member.vector[AG_COUNT(to.member.vector) - 1];
#define AG_INPUT_ ag_input_
#define AG_OUTPUT_ ag_output_
#endif
#define AG_FOR_EACH_LANE_(lanes)                                                                   \
    AG_NO_FULL_UNROLL_ for (uint32_t ag_lane_ = 0; ag_lane_ < lanes; ag_lane_++)

/* A displacement is `other - self`, then wrapped. Shifting a position first rounds differently. */
#define AG_WRAP_DISPLACEMENT_(d, extent)                                                           \
    (_Generic(d, float: fabsf, default: fabs)(d) > extent / 2                                      \
         ? d - _Generic(d, float: copysignf, default: copysign)(extent, d) : d)

/* Sets bit i of `ag_accepted_` if any lane is within the radius of slot `ag_begin_` + i. The lanes
 * take two vectors if the coordinates are doubles. */
#define AG_FILTER_BLOCK_(dimensions, lanes)                                                        \
    enum { ag_width_in_lanes_ = lanes >> (sizeof(ag_real_) > 4 && lanes > 1) };                    \
    typedef ag_real_ ag_vector_ __attribute__((                                                    \
        vector_size(ag_width_in_lanes_ * sizeof(ag_real_)), aligned(sizeof(ag_real_)), may_alias)); \
    for (size_t ag_base_ = 0; ag_base_ < lanes; ag_base_ += ag_width_in_lanes_) {                  \
        __typeof__(_Generic(ag_radius_, float: (uint32_t)0, default: (uint64_t)0))                 \
            __attribute__((vector_size(sizeof(ag_vector_)))) ag_bits_ = {0};                       \
        for (size_t ag_slot_ = ag_end_; ag_slot_-- > ag_begin_;) {                                 \
            ag_vector_ ag_d_ = ag_candidates_[ag_slot_].x - *(ag_vector_ *)&ag_x_[ag_base_];       \
            ag_vector_ ag_squared_ = ag_d_ * ag_d_;                                                \
            ag_d_ = ag_candidates_[ag_slot_].y - *(ag_vector_ *)&ag_y_[ag_base_];                  \
            ag_squared_ += ag_d_ * ag_d_;                                                          \
            AG_IF_DEPTH_(dimensions,                                                               \
                ag_d_ = ag_candidates_[ag_slot_].z - *(ag_vector_ *)&ag_z_[ag_base_];              \
                ag_squared_ += ag_d_ * ag_d_;)                                                     \
            ag_bits_ += ag_bits_ - (__typeof__(ag_bits_))(ag_squared_ < ag_radius_ * ag_radius_);  \
        }                                                                                          \
        for (size_t ag_lane_ = 0; ag_lane_ < ag_width_in_lanes_; ag_lane_++)                       \
            ag_accepted_ |= (uint32_t)ag_bits_[ag_lane_];                                          \
    }

#define AG_ACCUMULATE_SLOT_(span_type, dimensions, lanes, Other, accumulate, Sums, ...) {          \
        const Other ag_other_ = ag_candidates_[ag_slot_];                                          \
        const uint32_t ag_excluded_lane_ = ag_slot_ - ag_first_member_;                            \
        ag_columns_type_ ag_input_, ag_output_;                                                    \
        AG_FOR_EACH_ARGUMENT_(AG_COPY_COLUMN_, ag_input_, ag_registers_, __VA_ARGS__)              \
        AG_FOR_EACH_LANE_(lanes) {                                                                 \
            ag_real_ ag_dx_ = ag_other_.x - ag_x_[ag_lane_];                                       \
            ag_real_ ag_dy_ = ag_other_.y - ag_y_[ag_lane_];                                       \
            if (span_type == AG_SPAN_WRAPPED) ag_dx_ = AG_WRAP_DISPLACEMENT_(ag_dx_, ag_width_);   \
            if (span_type == AG_SPAN_WRAPPED) ag_dy_ = AG_WRAP_DISPLACEMENT_(ag_dy_, ag_height_);  \
            AG_IF_DEPTH_(dimensions, ag_real_ ag_dz_ = ag_other_.z - ag_z_[ag_lane_];              \
                if (span_type == AG_SPAN_WRAPPED) ag_dz_ = AG_WRAP_DISPLACEMENT_(ag_dz_, ag_depth_);) \
            Sums ag_sums_;                                                                         \
            AG_FOR_EACH_ARGUMENT_(AG_LOAD_LANE_, ag_sums_, AG_INPUT_, __VA_ARGS__)                 \
            if ((ag_dx_ * ag_dx_ + ag_dy_ * ag_dy_ AG_IF_DEPTH_(dimensions, + ag_dz_ * ag_dz_)     \
                 < ag_radius_ * ag_radius_) &                                                      \
                ((span_type == AG_SPAN_PLAIN) | (ag_lane_ != ag_excluded_lane_)))                  \
                accumulate(&ag_sums_, &ag_other_, ag_dx_, ag_dy_ AG_IF_DEPTH_(dimensions, , ag_dz_)); \
            AG_FOR_EACH_ARGUMENT_(AG_STORE_LANE_, ag_sums_, AG_OUTPUT_, __VA_ARGS__)               \
        }                                                                                          \
        AG_FOR_EACH_ARGUMENT_(AG_COPY_COLUMN_, ag_registers_, ag_output_, __VA_ARGS__)             \
    }

#define AG_ACCUMULATE_SPAN_(...)                                                                   \
    for (uint32_t ag_slot_ = ag_span_.begin; ag_slot_ < ag_span_.end; ag_slot_++)                  \
        AG_ACCUMULATE_SLOT_(__VA_ARGS__)

/* In three dimensions, no lane accepts most candidates, so a first pass drops those. In two, that
 * pass costs more than it saves. */
#define AG_ACCUMULATE_UNWRAPPED_2 AG_ACCUMULATE_SPAN_
#define AG_ACCUMULATE_UNWRAPPED_3(span_type, dimensions, lanes, ...)                               \
    for (uint32_t ag_begin_ = ag_span_.begin; ag_begin_ < ag_span_.end; ag_begin_ += 32) {         \
        const uint32_t ag_end_ = ag_span_.end - ag_begin_ < 32 ? ag_span_.end : ag_begin_ + 32;    \
        uint32_t ag_accepted_ = 0;                                                                 \
        AG_FILTER_BLOCK_(dimensions, lanes)                                                        \
        for (; ag_accepted_; ag_accepted_ &= ag_accepted_ - 1) {                                   \
            const uint32_t ag_slot_ = ag_begin_ + (uint32_t)__builtin_ctz(ag_accepted_);           \
            AG_ACCUMULATE_SLOT_(span_type, dimensions, lanes, __VA_ARGS__)                         \
        }                                                                                          \
    }

/* The group's first member has no slot in another kind, so it gets one that excludes no lane. */
#define AG_ACCUMULATE_KIND_(kind, Other, get_radius, accumulate, dimensions, lanes, Sums, ...) {   \
        const ag_real_ ag_radius_ =                                                                \
            AG_IS_OWN_KIND_(kind) ? ag_own_radius_ : get_radius(ag_prototype_.parameters);         \
        if (!AG_IS_OWN_KIND_(kind))                                                                \
            ag_lane_group_find_spans(ag_range_, kind, ag_radius_, &ag_group_);                     \
        const Other *ag_candidates_ = ag_group_.candidates;                                        \
        const uint32_t ag_first_member_ =                                                          \
            !AG_IS_OWN_KIND_(kind) && ag_group_.is_other_kind ? -(uint32_t)lanes : ag_first_;      \
        struct {                                                                                   \
            AG_FOR_EACH_ARGUMENT_(AG_DECLARE_REGISTERS_, Sums, lanes, __VA_ARGS__)                 \
        } ag_registers_;                                                                           \
        AG_FOR_EACH_ARGUMENT_(AG_COPY_COLUMN_, ag_registers_, ag_columns_, __VA_ARGS__)            \
        for (uint32_t ag_index_ = 0; ag_index_ < ag_group_.span_count; ag_index_++) {              \
            const ag_candidate_span ag_span_ = ag_group_.spans[ag_index_];                         \
            if (ag_span_.type == AG_SPAN_PLAIN)                                                    \
                AG_ACCUMULATE_UNWRAPPED_##dimensions(AG_SPAN_PLAIN, dimensions, lanes, Other,      \
                                                     accumulate, Sums, __VA_ARGS__)                \
            else if (ag_span_.type == AG_SPAN_WITH_MEMBERS)                                        \
                AG_ACCUMULATE_UNWRAPPED_##dimensions(AG_SPAN_WITH_MEMBERS, dimensions, lanes,      \
                                                     Other, accumulate, Sums, __VA_ARGS__)         \
            else                                                                                   \
                AG_ACCUMULATE_SPAN_(AG_SPAN_WRAPPED, dimensions, lanes, Other, accumulate, Sums,   \
                                    __VA_ARGS__)                                                   \
        }                                                                                          \
        AG_FOR_EACH_ARGUMENT_(AG_COPY_COLUMN_, ag_columns_, ag_registers_, __VA_ARGS__)            \
    }

/* Loads the group into the lanes. An unused lane has x = NaN, and therefore no neighbours. */
#define AG_LOAD_GROUP_(dimensions, lanes, State, init, Sums, ...)                                  \
    const int32_t ag_zero_ = (int32_t)(ag_group_.count >> 31);                                     \
    const State *ag_members_ = ag_previous_ + ag_first_;                                           \
    State ag_padded_[lanes];                                                                       \
    if (ag_first_ + lanes > ag_range_->columns->count) {                                           \
        for (size_t ag_lane_ = 0; ag_lane_ < lanes; ag_lane_++)                                    \
            ag_padded_[ag_lane_] = ag_members_[ag_lane_ < ag_count_ ? ag_lane_ : 0];               \
        ag_members_ = ag_padded_;                                                                  \
    }                                                                                              \
    AG_FOR_EACH_LANE_(lanes) {                                                                     \
        ag_real_ ag_mask_ = ag_lane_ < (uint32_t)ag_count_ ? 0 : NAN;                              \
        ag_x_[ag_lane_] = ag_members_[ag_lane_].x - ag_mask_;                                      \
        ag_y_[ag_lane_] = ag_members_[ag_lane_].y;                                                 \
        AG_IF_DEPTH_(dimensions, ag_z_[ag_lane_] = ag_members_[ag_lane_].z;)                       \
        Sums ag_sums_ = init(&ag_members_[ag_lane_], ag_prototype_.parameters);                    \
        AG_FOR_EACH_ARGUMENT_(AG_INIT_LANE_, ag_sums_, ag_columns_, __VA_ARGS__)                   \
    }

/* `update` works on a copy of the state. Nothing aliases that, so this loop can vectorise too. */
#define AG_UPDATE_GROUP_(State, update, Sums, ...)                                                 \
    for (size_t ag_lane_ = 0; ag_lane_ < ag_count_; ag_lane_++) {                                  \
        ag_agent ag_self_ = ag_prototype_;                                                         \
        ag_range_enter(ag_range_, ag_first_ + ag_lane_, &ag_self_);                                \
        State ag_state_ = ag_states_[ag_first_ + ag_lane_];                                        \
        ag_self_.state = &ag_state_;                                                               \
        Sums ag_sums_;                                                                             \
        AG_FOR_EACH_ARGUMENT_(AG_LOAD_LANE_, ag_sums_, ag_columns_, __VA_ARGS__)                   \
        update(&ag_self_, &ag_sums_);                                                              \
        ag_states_[ag_first_ + ag_lane_] = ag_state_;                                              \
    }

#define AG_DEFINE_SIMD_RULE_(isa, target, lanes, dimensions, name, State, init, kinds, update,     \
                             Sums, ...)                                                            \
    target __attribute__((flatten)) static void name##_##isa(ag_range *ag_range_) {                \
        typedef __typeof__(((State *)0)->x) ag_real_;                                              \
        typedef struct {                                                                           \
            AG_FOR_EACH_ARGUMENT_(AG_DECLARE_COLUMN_, Sums, lanes, __VA_ARGS__)                    \
        } ag_columns_type_;                                                                        \
        ag_lane_group ag_group_;                                                                   \
        const bool ag_is_lockstep_ =                                                               \
            ag_lane_group_begin(ag_range_, sizeof(State), dimensions, &ag_group_);                 \
        AG_FOR_EACH_KIND_(AG_VALIDATE_KIND_, kinds, State)                                         \
        if (!ag_is_lockstep_) {                                                                    \
            name##_run_sequential(ag_range_);                                                      \
            return;                                                                                \
        }                                                                                          \
        const State *ag_previous_ = (const State *)ag_range_->columns->previous;                   \
        State *ag_states_ = (State *)ag_range_->columns->states;                                   \
        const ag_real_ ag_own_radius_ = ag_group_.radius;                                          \
        const ag_real_ ag_width_ = ag_group_.width, ag_height_ = ag_group_.height;                 \
        AG_IF_DEPTH_(dimensions, const ag_real_ ag_depth_ = ag_group_.depth;)                      \
        const ag_agent ag_prototype_ = ag_range_->agent;                                           \
        while (ag_lane_group_advance(ag_range_, lanes, &ag_group_)) {                              \
            const size_t ag_first_ = ag_group_.first;                                              \
            const size_t ag_count_ = ag_group_.count < lanes ? ag_group_.count : lanes;            \
            ag_real_ ag_x_[lanes], ag_y_[lanes] AG_IF_DEPTH_(dimensions, , ag_z_[lanes]);          \
            ag_columns_type_ ag_columns_;                                                          \
            AG_LOAD_GROUP_(dimensions, lanes, State, init, Sums, __VA_ARGS__)                      \
            AG_FOR_EACH_KIND_(AG_ACCUMULATE_KIND_, kinds, dimensions, lanes, Sums, __VA_ARGS__)    \
            AG_UPDATE_GROUP_(State, update, Sums, __VA_ARGS__)                                     \
        }                                                                                          \
    }

#define AG_DEFINE_PAIR_RULE_(dimensions, name, State, init, accumulate, ...)                       \
    AG_DEFINE_RULE_OF_KINDS_(dimensions, name, State, init,                                        \
        AG_IF_PARENTHESIZED_(accumulate, AG_KEEP_KINDS_, AG_MAKE_OWN_KIND_)(State, accumulate),    \
        __VA_ARGS__)
#define AG_DEFINE_RULE_OF_KINDS_(dimensions, name, State, init, kinds, update, Sums, ...)          \
    AG_CHECK_MEMBERS_(name, Sums, __VA_ARGS__)                                                     \
    AG_DEFINE_SEQUENTIAL_RULE_(dimensions, name, init, kinds, update, Sums)                        \
    AG_EACH_ISA(AG_DEFINE_SIMD_RULE_, dimensions, name, State, init, kinds, update, Sums,          \
                __VA_ARGS__)                                                                       \
    static const ag_rule name = {.run = {AG_EACH_ISA(AG_RULE_ENTRY_, name)}}
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on
