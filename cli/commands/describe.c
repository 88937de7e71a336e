/* `agency describe`: a model's definition, as text or JSON. */
#include "plugins.h"
#include "terminal.h"

#include <math.h>

static constexpr int HELP_COLUMN = 34;
static constexpr int LINE_WIDTH = 100;

static void pad_to_column(int column, int width) {
    printf("%*s", width < column ? column - width : 2, "");
}

static void print_choices(const char *const *choices) {
    int width = printf("%*sOne of:", HELP_COLUMN, "");
    for (; *choices; choices++) {
        if (width > LINE_WIDTH - 20) width = printf("\n%*s", HELP_COLUMN + 7, "");
        width += printf(" %s%s", *choices, choices[1] ? "," : "\n");
    }
}

static void print_parameter(const ag_parameter *parameter) {
    const char *initial = parameter->initial ? parameter->initial : "";
    pad_to_column(HELP_COLUMN,
                  printf("  %s = %s", parameter->field.name, *initial ? initial : "\"\""));
    if (parameter->help) printf("%s ", parameter->help);
    char buffer[AG_VALUE_TEXT];
    printf("(%s", ag_field_type_name(&parameter->field, buffer));
    if (parameter->least != 0 || parameter->most != 0) {
        printf(", from %.15g", parameter->least);
        if (isfinite(parameter->most)) printf(" to %.15g", parameter->most);
    }
    puts(parameter->live ? ", live)" : ")");
    if (parameter->field.choices) print_choices(parameter->field.choices);
}

static void print_record(const char *name, const char *annotation, const ag_record *record) {
    int width = printf("  %s%s%s%s", name, annotation ? " (" : "", annotation ? annotation : "",
                       annotation ? ")" : "");
    for (size_t i = 0; record && i < record->count; i++) {
        const ag_field *field = &record->fields[i];
        if (i && width > LINE_WIDTH - 20) width = printf("\n") - 1;
        if (i == 0 || width == 0) {
            pad_to_column(HELP_COLUMN - 1, width);
            width = HELP_COLUMN;
        }
        char buffer[AG_VALUE_TEXT];
        bool has_name = field->name && *field->name;
        width += printf(" %s%s%s%s", has_name ? field->name : "", has_name ? ": " : "",
                        ag_field_type_name(field, buffer), i + 1 < record->count ? "," : "");
    }
    putchar('\n');
}

static void print_model(const ag_model *model) {
    static const char *const spaces[] = {nullptr, "continuous space", "grid", "network"};
    char count[AG_VALUE_TEXT];
    printf("%s%s%s\n", model->name, model->help ? ": " : "", model->help ? model->help : "");
    if (model->steps)
        printf("The default run is %s steps.\n", cli_format_count(model->steps, count));

    if (model->parameters.count) puts("\nParameters, for --set NAME=VALUE");
    for (size_t i = 0; i < model->parameters.count; i++)
        print_parameter(&model->parameters.items[i]);

    puts("\nAgents");
    for (size_t i = 0; i < model->kinds.count; i++) {
        const ag_kind *kind = &model->kinds.items[i];
        print_record(kind->name, spaces[kind->space], &kind->state);
    }
    if (model->facilitator.state.count)
        print_record("facilitator", nullptr, &model->facilitator.state);

    if (model->messages.count) puts("\nMessages");
    for (size_t i = 0; i < model->messages.count; i++) {
        const ag_message_type *type = &model->messages.items[i];
        print_record(type->name,
                     type->performative ? ag_performative_name(type->performative) : nullptr,
                     type->content);
    }

    if (model->metrics.count) puts("\nMetrics");
    for (size_t i = 0; i < model->metrics.count; i++) {
        const ag_metric *metric = &model->metrics.items[i];
        int width = printf("  %s", metric->name);
        if (metric->help) pad_to_column(HELP_COLUMN, width);
        puts(metric->help ? metric->help : "");
    }
}

static ag_status run_command(const cli_arguments *arguments, ag_error *error) {
    const ag_model *model = cli_load_model(arguments->operand, error);
    if (!model) return error->status;
    if (cli_get_string(arguments, "json")) return cli_print_json(ag_json_of_model(model), error);
    print_model(model);
    return AG_OK;
}

CLI_COMMAND(describe) = {
    .name = "describe",
    .operand = "MODEL",
    .summary = "Shows a model's parameters, fields, messages and metrics",
    .examples = "agency describe boids\nagency describe my.c --json\n",
    .option_groups = CLI_JSON,
    .run = run_command,
};
