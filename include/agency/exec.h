/* Strategies in other processes: `exec:COMMAND`.
 *
 * The shell runs COMMAND. For each decision, a described struct is written to its standard input as
 * one line of JSON, and one line is read back into another struct. The caller blocks meanwhile, so
 * virtual time does not advance. A process that crashes, times out, or writes invalid or
 * unrequested output forfeits: its process group is killed, and it receives no more requests. It
 * inherits the host's standard error. */
#pragma once

#include <agency/agent.h>

/* The limits of one answer: its bytes, and the arrays and objects in it. */
enum { AG_MAX_ANSWER = 65536, AG_MAX_ANSWER_BRACKETS = 32 };

/* A host callback can replace a process, under the name "host:NAME". It receives NAME and the
 * question, and returns the answer, which must stay valid until that thread's next call. Returning
 * null forfeits with AG_CRASHED. Several threads may call it concurrently, each on the stack of the
 * calling agent. No timeout applies. */
typedef const char *ag_host_answer(void *context, const char *name, const char *question);

/* A player that is asked in JSON. */
typedef struct {
    const char *name;       /* "exec:COMMAND" or "host:NAME". */
    ag_host_answer *answer; /* NULL for a process. */
    void *context;
} ag_outsider;

/* One decision. The answer is a JSON object with the fields of `answer_record`. Those marked
 * `optional` may be left out, and then keep what `answer` held. A record of one field may also be
 * answered by that field's bare value. A fixed-point field is rounded to its decimals. */
typedef struct {
    const ag_record *question_record;
    const void *question;
    const ag_record *answer_record; /* Holds no lists or maps. */
    void *answer;
    ag_time patience; /* The timeout, in wall-clock time. Zero means five seconds. */
} ag_exchange;

typedef enum {
    AG_ANSWERED,
    AG_CRASHED,  /* It did not start, or it exited. */
    AG_NONSENSE, /* The line was invalid, or exceeded the limits. */
    AG_TOO_SLOW, /* This and AG_FLOODED depend on timing, so they are not reproducible. */
    AG_FLOODED,  /* It wrote unrequested lines. */
} ag_verdict;

AG_INLINE bool ag_verdict_repeats(ag_verdict verdict) { return verdict < AG_TOO_SLOW; }

/* For an agent. Its process starts at the first question, and ends with the agent or the run. On a
 * forfeit, ag_exec_ask logs the reason, marks the run as not reproducible if the verdict depends on
 * timing, and from then on returns false. Keep `link` in the agent's state, initially zeroed. */
typedef struct {
    int64_t answers;
    uint8_t verdict;
} ag_exec_link;
AG_API extern const ag_record ag_of_exec_link;

/* The reason for a forfeit is also stored as a string in the agent's parameter map, under this
 * name. */
#define AG_FORFEIT_NAME "forfeit"

AG_API bool ag_exec_ask(ag_agent *self, ag_exec_link *link, const ag_outsider *outsider,
                        ag_exchange exchange);
