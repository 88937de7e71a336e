/* `agency diagram`: a trace as a sequence diagram. */
#include "command.h"

#include <agency/diagram.h>
#include <string.h>

static const cli_option options[] = {
    {"out", "FILE", "Writes SVG to FILE.svg, or Mermaid text to FILE.mmd", CLI_OUTPUT},
    {"round", "N", "Only this round, in a trace whose messages give a `round`"},
    {"company", "NAME", "Only messages about this company, or anything else with this name"},
    {"agent", "ID", "Only messages from or to this agent; 0 is the facilitator"},
    {"from", "SECONDS", "Only messages delivered from this time on"},
    {"until", "SECONDS", "Only messages delivered up to this time"},
    {0},
};

static ag_status select_format(const char *path, ag_diagram_format *format, ag_error *error) {
    const char *extension = path ? cli_get_file_extension(path) : ".mmd";
    if (strcasecmp(extension, ".svg") == 0)
        *format = AG_DIAGRAM_SVG;
    else if (strcasecmp(extension, ".mmd") == 0)
        *format = AG_DIAGRAM_MERMAID;
    else
        return ag_error_set(error, AG_BAD_INPUT, "--out: the name must end in .svg or .mmd");
    return AG_OK;
}

static ag_status run_command(const cli_arguments *arguments, ag_error *error) {
    ag_id agent = 0;
    ag_diagram_filter filter = {.mentions = cli_get_string(arguments, "company"),
                                .agent = cli_get_string(arguments, "agent") ? &agent : nullptr};
    AG_TRY(cli_parse_integer(arguments, "round", 1, INT64_MAX, &filter.round, error));
    AG_TRY(cli_parse_integer(arguments, "agent", 0, AG_MAX_ID, &agent, error));
    AG_TRY(cli_parse_number(arguments, "from", 0, 1e10, &filter.from, error));
    AG_TRY(cli_parse_number(arguments, "until", 1e-9, 1e10, &filter.until, error));
    ag_diagram_format format = AG_DIAGRAM_SVG;
    AG_TRY(select_format(cli_get_string(arguments, "out"), &format, error));

    ag_output *output;
    AG_TRY(cli_open_output(arguments, "out", &output, error));
    FILE *stream = output ? ag_output_stream(output) : stdout;
    ag_status status = ag_diagram_draw(arguments->operand, filter, format, stream, error);
    if (status == AG_OK) return ag_output_commit(output, error);
    ag_output_discard(output);
    return status;
}

CLI_COMMAND(diagram) = {
    .name = "diagram",
    .operand = "TRACE",
    .summary = "Draws a trace as a sequence diagram; without --out, prints Mermaid text",
    .examples = "agency run market --seed 1 --trace game.jsonl\n"
                "agency diagram game.jsonl --round 2 --out round.svg\n"
                "agency diagram game.jsonl --round 1 --company Amber\n",
    .options = options,
    .run = run_command,
};
