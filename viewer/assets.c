/* Embeds the page's files. A new file in page/ needs an array and a table row here. */
#include "assets.h"

#include <agency/base.h>

#include <string.h>

static const unsigned char api_js[] = {
#embed "page/api.js"
};
static const unsigned char base_css[] = {
#embed "page/base.css"
};
static const unsigned char charts_js[] = {
#embed "page/charts.js"
};
static const unsigned char controls_js[] = {
#embed "page/controls.js"
};
static const unsigned char dom_js[] = {
#embed "page/dom.js"
};
static const unsigned char event_log_js[] = {
#embed "page/event_log.js"
};
static const unsigned char icon_svg[] = {
#embed "page/icon.svg"
};
static const unsigned char index_html[] = {
#embed "page/index.html"
};
static const unsigned char inspector_js[] = {
#embed "page/inspector.js"
};
static const unsigned char legend_js[] = {
#embed "page/legend.js"
};
static const unsigned char main_js[] = {
#embed "page/main.js"
};
static const unsigned char message_arrows_js[] = {
#embed "page/message_arrows.js"
};
static const unsigned char overlay_js[] = {
#embed "page/overlay.js"
};
static const unsigned char panels_css[] = {
#embed "page/panels.css"
};
static const unsigned char renderer_js[] = {
#embed "page/renderer.js"
};
static const unsigned char responsive_css[] = {
#embed "page/responsive.css"
};
static const unsigned char setting_js[] = {
#embed "page/setting.js"
};
static const unsigned char table_js[] = {
#embed "page/table.js"
};
static const unsigned char viewport_css[] = {
#embed "page/viewport.css"
};
static const unsigned char viewport_js[] = {
#embed "page/viewport.js"
};
static const unsigned char dygraph_min_js[] = {
#embed DYGRAPHS_SCRIPT
};

static const char CSS[] = "text/css; charset=utf-8";
static const char HTML[] = "text/html; charset=utf-8";
static const char JAVASCRIPT[] = "text/javascript; charset=utf-8";
static const char SVG[] = "image/svg+xml";

static const ag_asset assets[] = {
    {"api.js", JAVASCRIPT, api_js, sizeof api_js},
    {"base.css", CSS, base_css, sizeof base_css},
    {"charts.js", JAVASCRIPT, charts_js, sizeof charts_js},
    {"controls.js", JAVASCRIPT, controls_js, sizeof controls_js},
    {"dom.js", JAVASCRIPT, dom_js, sizeof dom_js},
    {"event_log.js", JAVASCRIPT, event_log_js, sizeof event_log_js},
    {"icon.svg", SVG, icon_svg, sizeof icon_svg},
    {"index.html", HTML, index_html, sizeof index_html},
    {"inspector.js", JAVASCRIPT, inspector_js, sizeof inspector_js},
    {"legend.js", JAVASCRIPT, legend_js, sizeof legend_js},
    {"main.js", JAVASCRIPT, main_js, sizeof main_js},
    {"message_arrows.js", JAVASCRIPT, message_arrows_js, sizeof message_arrows_js},
    {"overlay.js", JAVASCRIPT, overlay_js, sizeof overlay_js},
    {"panels.css", CSS, panels_css, sizeof panels_css},
    {"renderer.js", JAVASCRIPT, renderer_js, sizeof renderer_js},
    {"responsive.css", CSS, responsive_css, sizeof responsive_css},
    {"setting.js", JAVASCRIPT, setting_js, sizeof setting_js},
    {"table.js", JAVASCRIPT, table_js, sizeof table_js},
    {"viewport.css", CSS, viewport_css, sizeof viewport_css},
    {"viewport.js", JAVASCRIPT, viewport_js, sizeof viewport_js},
    {"dygraph.min.js", JAVASCRIPT, dygraph_min_js, sizeof dygraph_min_js},
};

const ag_asset *ag_asset_find(const char *name) {
    for (size_t i = 0; i < AG_COUNT(assets); i++)
        if (strcmp(name, assets[i].name) == 0) return &assets[i];
    return nullptr;
}
