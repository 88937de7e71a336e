"""A minimal C model for tests of the loader, which compiles in a fraction of a second."""

_TEMPLATE = """
#include <agency/agent.h>
#include <stdio.h>
#include <stdlib.h>
{declarations}
typedef struct {{ int32_t people; char file[64]; }} Settings;
typedef struct {{ int32_t unused; }} Person;
static void set_up(ag_agent *self) {{ {set_up} }}
static void update(ag_agent *self) {{ {update} }}
static void measure(ag_facilitator *facilitator, double *metrics) {{ metrics[0] = {value}; }}
static const ag_parameter parameters[] = {{
    AG_PARAMETER(Settings, people, "3", 0, 1000), AG_PARAMETER(Settings, file, "")}};
static const ag_kind kinds[] = {{
    {{"person", AG_FIELDS(Person, unused), .count = "people", .update = update}}}};
static const ag_metric metrics[] = {{{{"value"}}}};
AG_MODEL(small) = {{
    .name = "small", .steps = 2, .parameters = AG_TABLE(parameters), .kinds = AG_TABLE(kinds),
    .metrics = AG_TABLE(metrics), .facilitator = {{.create = set_up}}, .measure = measure,
    {members}}};
"""


def make_model_source(value, declarations="", set_up="", update="", members=""):
    """Returns a model whose one metric is the C expression `value`."""
    return _TEMPLATE.format(
        value=value, declarations=declarations, set_up=set_up, update=update, members=members
    )
