/* The options that name and configure a run's output files. */
#include "outputs.h"
#include "terminal.h"

const cli_option cli_output_options[] = {
    {"save", "FILE", "Writes a checkpoint every minute, on Ctrl-C and at the end", CLI_OUTPUT,
     "resume"},
    {"save-every", "N|TIME", "Steps between checkpoints, or a time such as 30s, 10m or 2h"},
    {"agents-out", "FILE.csv", "Writes the final agents", CLI_OUTPUT, .replaces = "agents-in"},
    {"edges-out", "FILE.csv", "Writes the final network", CLI_OUTPUT, .replaces = "edges"},
    {"layers-out", "FILE.csv", "Writes the final values of the world's cells", CLI_OUTPUT},
    {"metrics-out", "FILE.csv", "Writes the metrics during the run", CLI_OUTPUT},
    {"every", "N|TIME", "Steps between recordings (default: 1), or a time such as 60s"},
    {"trace", "FILE.jsonl", "Writes a line for each message and receiver", CLI_OUTPUT},
    {"picture", "FILE.png", "Draws the final state", CLI_OUTPUT},
    {"movie", "FILE", "Records the run with ffmpeg: .mp4, .mov, .mkv, .webm or .gif", CLI_OUTPUT},
    {"size", "N", "Pixels along a picture's or movie's longer side (default: 1024)"},
    {"colour", "FIELD", "Colours the agents by a field"},
    {"theme", "dark|light", "The background (default: dark)"},
    {0},
};
static_assert(AG_COUNT(cli_output_options) <= CLI_MAX_OUTPUTS);

static ag_status parse_style(const cli_arguments *arguments, ag_picture_style *style,
                             ag_error *error) {
    static const char *const themes[] = {"dark", "light"};
    int64_t size = 0;
    int theme = 0;
    AG_TRY(cli_parse_integer(arguments, "size", AG_PICTURE_LEAST, AG_PICTURE_MOST, &size, error));
    AG_TRY(cli_parse_choice(arguments, "theme", AG_NAMES(themes, AG_COUNT(themes)), &theme, error));
    *style = (ag_picture_style){(int)size, theme == 1, cli_get_string(arguments, "colour")};
    return cli_check_file_extension(arguments, "picture", ".png", error);
}

ag_status cli_outputs_open(cli_outputs *outputs, const cli_arguments *arguments, ag_runner *runner,
                           ag_error *error) {
    ag_run_output_options options = {.requests = outputs->requests,
                                     .stdout_descriptor = cli_get_stdout_descriptor()};
    for (const cli_option *option = cli_output_options; option->name; option++) {
        const char *path = cli_get_string(arguments, option->name);
        if (path && option->role == CLI_OUTPUT)
            outputs->requests[options.request_count++] = (ag_output_request){option->name, path};
    }
    AG_TRY(cli_parse_period(arguments, "every", &options.every_steps, &options.every_time, error));
    AG_TRY(cli_parse_period(arguments, "save-every", &options.save_every_steps,
                            &options.save_every_time, error));
    AG_TRY(parse_style(arguments, &options.style, error));
    return ag_run_outputs_open(&outputs->files, &options, runner, error);
}
