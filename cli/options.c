/* The options that each command accepts, and the help text that lists them. */
#include "arguments.h"
#include "outputs.h"

#include <string.h>

static const struct {
    unsigned group;
    cli_option option;
} shared_options[] = {
    {CLI_SETTINGS, {"set", "NAME=VALUE", "Sets a parameter; repeatable", CLI_REPEATED}},
    {CLI_SETTINGS, {"config", "FILE.json", "Settings from a file, such as a run's --json output"}},
    {CLI_SETTINGS, {"seed", "N", "From 0 to 2^63 - 1 (default: random)"}},
    {CLI_SETTINGS, {"steps", "N", "Stops after this many steps (default: the model's)"}},
    {CLI_UNTIL, {"until", "TIME", "Stops at this time on the run's clock, such as 90s or 8h"}},
    {CLI_EXECUTION, {"engine", "NAME", "sequential, threads, tasks or fibers"}},
    {CLI_EXECUTION, {"threads", "N|per-agent", "How many threads (default: one per processor)"}},
    {CLI_EXECUTION, {"isa", "NAME", "auto, scalar, sse2, avx2, avx512 or neon"}},
    {CLI_FREE, {"free", nullptr, "Runs without steps, on the real clock; not reproducible"}},
    {CLI_FREE, {"speed", "X", "Runs a free run's clock X times as fast as real time"}},
    {CLI_JSON, {"json", nullptr, "Prints one JSON object, and nothing else"}},
    {CLI_INPUTS,
     {"agents-in", "FILE.csv", "The starting agents, in place of the model's own", CLI_INPUT}},
    {CLI_INPUTS, {"ignore-columns", "A,B", "Columns of --agents-in to skip", CLI_INPUT_OPTION}},
    {CLI_INPUTS, {"edges", "FILE", "A network: an edge list, a matrix or a graph file", CLI_INPUT}},
    {CLI_INPUTS,
     {"edge-columns", "A,B[,C]", "Source, target and weight in --edges: names, or indexes from 1",
      CLI_INPUT_OPTION}},
    {CLI_INPUTS,
     {"schedule", "FILE.csv", "Changes of live parameters: step,name,value", CLI_INPUT}},
    {CLI_RESUME,
     {"resume", "FILE", "Resumes from a checkpoint; --set and --seed make a branch", CLI_INPUT}},
    {CLI_OUTPUTS, {"story", nullptr, "Prints the model's log (default: for up to 100 agents)"}},
    {CLI_OUTPUTS, {"quiet", nullptr, "Suppresses the model's log"}},
};

static size_t add_option(cli_option *options, size_t count, cli_option option) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(options[i].name, option.name) == 0) return count;
    if (count < CLI_MAX_OPTIONS) options[count++] = option;
    return count;
}

static size_t add_options(cli_option *options, size_t count, const cli_option *additions) {
    for (; additions && additions->name; additions++)
        count = add_option(options, count, *additions);
    return count;
}

size_t cli_list_options(const cli_command *command, cli_option options[CLI_MAX_OPTIONS]) {
    size_t count = add_options(options, 0, command->options);
    for (size_t i = 0; i < AG_COUNT(shared_options); i++)
        if (command->option_groups & shared_options[i].group)
            count = add_option(options, count, shared_options[i].option);
    if (command->option_groups & CLI_OUTPUTS)
        count = add_options(options, count, cli_output_options);
    return add_option(options, count, (cli_option){"help", nullptr, "Shows this help"});
}

void cli_print_help(const cli_command *command) {
    printf("%s.\n\nUsage: agency %s%s%s [OPTION...]\n", command->summary, command->name,
           command->operand ? " " : "", command->operand ? command->operand : "");
    if (command->operand && strcmp(command->operand, "MODEL") == 0)
        puts("\nMODEL is a name from `agency list`, or the path of a C file or shared library.");
    puts("\nOptions:");
    cli_option options[CLI_MAX_OPTIONS];
    for (size_t i = 0, count = cli_list_options(command, options); i < count; i++) {
        int width = printf("  --%s %s", options[i].name, options[i].value ? options[i].value : "");
        printf("%*s%s\n", width < 28 ? 30 - width : 2, "", options[i].help);
    }
    puts("\nExamples:");
    for (const char *line = command->examples; line && *line;) {
        int length = (int)strcspn(line, "\n");
        printf("  %.*s\n", length, line);
        line += length + (line[length] != '\0');
    }
}

void cli_print_overview(FILE *stream) {
    fputs("Agency " AG_VERSION ": agent-based simulations and multi-agent systems.\n\n"
          "Usage: agency COMMAND [OPTION...]\n\nCommands:\n",
          stream);
    for (const cli_command *const *command = cli_commands; *command; command++)
        fprintf(stream, "  %-12s%s\n", (*command)->name, (*command)->summary);
    fputs("\nTry `agency run boids`. `agency COMMAND --help` gives options and examples.\n",
          stream);
}
