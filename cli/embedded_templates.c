/* Embeds the files in templates/. */
#include "embedded_templates.h"

static const unsigned char continuous_source[] = {
#embed "templates/continuous.c" suffix(, 0)
};
static const unsigned char grid_source[] = {
#embed "templates/grid.c" suffix(, 0)
};
static const unsigned char market_source[] = {
#embed "templates/market.c" suffix(, 0)
};
static const unsigned char network_source[] = {
#embed "templates/network.c" suffix(, 0)
};
static const unsigned char plain_source[] = {
#embed "templates/plain.c" suffix(, 0)
};
static const unsigned char prisoner_source[] = {
#embed "templates/prisoner.c" suffix(, 0)
};

const cli_template cli_templates[] = {
    {.name = "continuous", .text = (const char *)continuous_source},
    {.name = "grid", .text = (const char *)grid_source},
    {.name = "market", .text = (const char *)market_source},
    {.name = "network", .text = (const char *)network_source},
    {.name = "plain", .text = (const char *)plain_source},
    {.name = "prisoner", .text = (const char *)prisoner_source},
};

const size_t cli_template_count = sizeof cli_templates / sizeof *cli_templates;
