/* Rasterises a scene, with the same shapes as the viewer's shaders, and writes it as a PNG. */
#include "base/array.h"

#include <agency/scene.h>
#include <agency/status.h>
#include <math.h>
#include <png.h>
#include <stdlib.h>

constexpr int CHANNEL_COUNT = 3;
static const ag_colour dark_background = {0x08, 0x0a, 0x0f, UINT8_MAX};
static const ag_colour light_background = {0xff, 0xff, 0xff, UINT8_MAX};
static const ag_colour link_colour = {0x7d, 0x87, 0x99, UINT8_MAX};

/* A world point maps to `scale * point + (x, y)`, in pixels from the bottom left. */
typedef struct {
    uint8_t *pixels;
    int width, height;
    float scale, x, y;
    const ag_picture_style *style;
} Canvas;

/* The total area of one kind's markers, in squares on the picture's longer side. Larger markers
 * would only hide each other, and their drawing time would be unbounded. */
constexpr double MAX_OVERDRAW = 16;

/* Drawing polls for cancellation after each row of a layer, and after about this many pixels. */
constexpr int POLL_INTERVAL_PIXELS = 1 << 20;

static bool is_cancelled(const Canvas *canvas) {
    return canvas->style->should_cancel && canvas->style->should_cancel(canvas->style->context);
}

static inline void blend_pixel(const Canvas *canvas, int x, int y, ag_colour colour,
                               float coverage) {
    size_t index = (size_t)(canvas->height - 1 - y) * canvas->width + x;
    uint8_t *pixel = canvas->pixels + CHANNEL_COUNT * index;
    const uint8_t source[CHANNEL_COUNT] = {colour.red, colour.green, colour.blue};
    int alpha = (int)(coverage * (float)colour.opacity + 0.5F);
    for (int i = 0; i < CHANNEL_COUNT; i++)
        pixel[i] = (uint8_t)((source[i] * alpha + pixel[i] * (255 - alpha) + 127) / 255);
}

static inline float clamp(float value, float low, float high) {
    return value > low ? (value < high ? value : high) : low;
}

static bool draw_layer(const Canvas *canvas, const ag_scene *scene, const ag_scene_layer *layer) {
    float width = (float)(scene->width - (scene->staggered ? 0.5 : 0));
    float columns = (float)layer->columns, rows = (float)layer->rows;
    for (int y = 0; y < canvas->height; y++) {
        if (is_cancelled(canvas)) return false;
        float world_y = ((float)y + 0.5F - canvas->y) / canvas->scale;
        float row_offset = scene->staggered && ((int)world_y & 1) ? 0.5F : 0;
        size_t row = (size_t)clamp(world_y / (float)scene->height * rows, 0, rows - 1);
        const uint8_t *indices = layer->colouring.palette_indices + row * layer->columns;
        for (int x = 0; x < canvas->width; x++) {
            float world_x = ((float)x + 0.5F - canvas->x) / canvas->scale - row_offset;
            size_t column = (size_t)clamp(world_x / width * columns, 0, columns - 1);
            blend_pixel(canvas, x, y, layer->colouring.palette[indices[column]], 1);
        }
    }
    return true;
}

/* Wu's algorithm: steps along the major axis, and splits the coverage between two pixels. */
static void draw_link(const Canvas *canvas, ag_scene_segment link, float opacity) {
    float start_x = link.from.x * canvas->scale + canvas->x - 0.5F;
    float start_y = link.from.y * canvas->scale + canvas->y - 0.5F;
    float dx = (link.to.x - link.from.x) * canvas->scale;
    float dy = (link.to.y - link.from.y) * canvas->scale;
    bool is_steep = fabsf(dy) > fabsf(dx);
    int length = (int)ceilf(fabsf(is_steep ? dy : dx));
    for (int i = 0; i < length; i++) {
        float fraction = (float)i / (float)length;
        float x = clamp(start_x + dx * fraction, 0, (float)canvas->width - 2);
        float y = clamp(start_y + dy * fraction, 0, (float)canvas->height - 2);
        int column = (int)x, row = (int)y;
        float weight = is_steep ? x - (float)column : y - (float)row;
        blend_pixel(canvas, column, row, link_colour, opacity * (1 - weight));
        blend_pixel(canvas, column + is_steep, row + !is_steep, link_colour, opacity * weight);
    }
}

typedef struct {
    ag_marker_shape shape;
    float radius; /* In pixels. */
} Sprite;

/* An arrow that is too small to show a direction becomes a disc. Large tiles are separated by a
 * gap, and small ones overlap by more than the rounding error. */
static Sprite choose_sprite(ag_marker_shape shape, float radius) {
    if (shape == AG_MARKER_TILE)
        return (Sprite){shape, radius >= 4 ? radius - 0.5F : fmaxf(radius, 0.5F) + 0.01F};
    if (shape == AG_MARKER_ARROW && radius >= 2) return (Sprite){shape, radius};
    return (Sprite){AG_MARKER_DISC, fmaxf(shape == AG_MARKER_ARROW ? 0.6F * radius : radius, 0.6F)};
}

/* In pixels, and positive outside the sprite. `forward` is a unit vector. */
static inline float compute_signed_distance(Sprite sprite, float x, float y,
                                            ag_scene_point forward) {
    if (sprite.shape == AG_MARKER_DISC) return sqrtf(x * x + y * y) - sprite.radius;
    if (sprite.shape == AG_MARKER_TILE)
        return fabsf(x) <= sprite.radius && fabsf(y) <= sprite.radius ? -1 : 1;
    float axial = x * forward.x + y * forward.y, lateral = fabsf(y * forward.x - x * forward.y);
    float side = 0.33F * (axial - sprite.radius) + 0.944F * lateral;
    float tail = -0.864F * (axial + 0.4F * sprite.radius) - 0.504F * lateral;
    return side > tail ? side : tail;
}

static inline ag_colour scale_brightness(ag_colour colour, float scale) {
    return (ag_colour){(uint8_t)(scale * (float)colour.red), (uint8_t)(scale * (float)colour.green),
                       (uint8_t)(scale * (float)colour.blue), colour.opacity};
}

static bool draw_links(const Canvas *canvas, const ag_scene *scene) {
    size_t poll_interval = POLL_INTERVAL_PIXELS / AG_PICTURE_MOST;
    for (size_t i = 0; i < scene->link_count; i++) {
        if (i % poll_interval == 0 && is_cancelled(canvas)) return false;
        draw_link(canvas, scene->links[i], scene->link_opacity);
    }
    return true;
}

static bool draw_markers(const Canvas *canvas, const ag_markers *markers) {
    ag_scene_point directions[256];
    for (int i = 0; i < 256; i++)
        sincosf((float)i * (float)M_PI / 128, &directions[i].y, &directions[i].x);
    float max_diameter = (float)(AG_MAX(canvas->width, canvas->height) *
                                 sqrt(MAX_OVERDRAW / fmax((double)markers->agents.count, 1)));
    Sprite sprite =
        choose_sprite(markers->shape, fminf(markers->size * canvas->scale, max_diameter) / 2);
    /* A darker outline gives a disc contrast against any background. */
    bool has_outline = sprite.shape == AG_MARKER_DISC && sprite.radius >= 4;
    float width = (float)canvas->width, height = (float)canvas->height;
    float side = 2 * sprite.radius + 2;
    size_t poll_interval = 1 + (size_t)(POLL_INTERVAL_PIXELS / (side * side));
    for (size_t i = 0, next_poll_index = 0; i < markers->agents.count; i++) {
        if (i == next_poll_index) {
            if (is_cancelled(canvas)) return false;
            next_poll_index += poll_interval;
        }
        float x = markers->x[i] * canvas->scale + canvas->x;
        float y = markers->y[i] * canvas->scale + canvas->y;
        ag_colour colour = markers->colouring.palette[markers->colouring.palette_indices[i]];
        int left = (int)clamp(x - sprite.radius - 0.001F, 0, width);
        int right = (int)clamp(x + sprite.radius + 1, 0, width);
        int top = (int)clamp(y + sprite.radius + 1, 0, height);
        for (int row = (int)clamp(y - sprite.radius - 0.001F, 0, height); row < top; row++)
            for (int column = left; column < right; column++) {
                float dx = (float)column + 0.5F - x, dy = (float)row + 0.5F - y;
                float distance =
                    compute_signed_distance(sprite, dx, dy, directions[markers->headings[i]]);
                if (distance >= 0.5F) continue;
                ag_colour source = colour;
                if (has_outline)
                    source = scale_brightness(colour, 1 - 0.3F * clamp(distance + 1.75F, 0, 1));
                blend_pixel(canvas, column, row, source, clamp(0.5F - distance, 0, 1));
            }
    }
    return true;
}

/* Like each of its stages, returns false if it was cancelled. */
static bool draw_scene(const Canvas *canvas, const ag_scene *scene) {
    ag_colour background = canvas->style->light ? light_background : dark_background;
    for (int y = 0; y < canvas->height; y++)
        for (int x = 0; x < canvas->width; x++) blend_pixel(canvas, x, y, background, 1);
    AG_FOR_EACH(layer, scene->layers)
        if (!draw_layer(canvas, scene, layer)) return false;
    if (!draw_links(canvas, scene)) return false;
    AG_FOR_EACH(markers, scene->markers)
        if (!draw_markers(canvas, markers)) return false;
    return true;
}

ag_status ag_scene_draw(const ag_scene *scene, ag_picture *picture, ag_picture_style style,
                        ag_error *error) {
    if (!picture->pixels) {
        double size = style.size ? style.size : AG_PICTURE_USUAL;
        double scale = size / fmax(scene->width, scene->height);
        picture->width = (int)fmax(round(scene->width * scale), 2);
        picture->height = (int)fmax(round(scene->height * scale), 2);
        picture->pixels = calloc((size_t)picture->width * picture->height, CHANNEL_COUNT);
        if (!picture->pixels) return ag_set_out_of_memory(error);
    }
    /* The shorter side may have been rounded down, which must not reduce the scale. */
    int width = picture->width, height = picture->height;
    bool is_wide = width >= height;
    double scale = fmin((width + !is_wide) / scene->width, (height + is_wide) / scene->height);
    Canvas canvas = {.pixels = picture->pixels, .width = width, .height = height, .style = &style};
    canvas.scale = (float)scale;
    canvas.x = (float)(width - scene->width * scale) / 2;
    canvas.y = (float)(height - scene->height * scale) / 2;

    if (draw_scene(&canvas, scene)) return AG_OK;
    return ag_error_set(error, AG_FAILED, "drawing was interrupted");
}

ag_status ag_picture_check(const ag_model *model, ag_picture_style style, ag_error *error) {
    if (style.size && (style.size < AG_PICTURE_LEAST || style.size > AG_PICTURE_MOST))
        return ag_error_set(error, AG_BAD_INPUT, "the picture size must be from %d to %d, not %d",
                            AG_PICTURE_LEAST, AG_PICTURE_MOST, style.size);
    if (!style.colour) return AG_OK;
    AG_FOR_EACH(kind, model->kinds)
        if (ag_record_find_numeric_field(&kind->state, style.colour)) return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT, "no kind of agent in %s has a number field '%s'",
                        model->name, style.colour);
}

ag_status ag_picture_draw(ag_picture *picture, ag_facilitator *facilitator, ag_picture_style style,
                          ag_error *error) {
    AG_TRY(ag_picture_check(ag_facilitator_model(facilitator), style, error));
    if (!picture->layout) picture->layout = calloc(1, sizeof *picture->layout);
    if (!picture->layout) return ag_set_out_of_memory(error);
    ag_scene scene;
    ag_status status = ag_scene_capture(&scene, facilitator, picture->layout, style.colour)
                           ? ag_scene_draw(&scene, picture, style, error)
                           : ag_set_out_of_memory(error);
    free(scene.bytes);
    return status;
}

ag_status ag_picture_write_png(FILE *stream, const ag_picture *picture, ag_error *error) {
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)picture->width,
                       .height = (png_uint_32)picture->height,
                       .format = PNG_FORMAT_RGB,
                       .flags = PNG_IMAGE_FLAG_FAST};
    if (png_image_write_to_stdio(&image, stream, 0, picture->pixels, 0, nullptr)) return AG_OK;
    return ag_error_set(error, AG_FAILED, "cannot write the picture: %s", image.message);
}

void ag_picture_free(ag_picture *picture) {
    if (picture->layout) ag_layout_clear(picture->layout);
    free(picture->layout);
    free(picture->pixels);
    *picture = (ag_picture){};
}
