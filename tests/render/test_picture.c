/* Scenes and pictures, compared with reference implementations. */
#include "support/testing.h"

#include <agency/scene.h>

#include <agency/agency.h>
#include <math.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    double x, y, vx, vy, heat;
} MovingAgent;

typedef struct {
    int32_t x, y;
    bool lit;
} GridAgent;

static const ag_layer layers[] = {{"moss", AG_INT32, "#00ff00"},
                                  {"unseen", AG_UINT8, .inverted = true}};

static void create_continuous_world(ag_agent *self) {
    ag_world_create(self, (ag_world){.width = 200, .height = 100, .radius = 10});
}

static void create_tile_grid(ag_agent *self) {
    ag_world_create(self, (ag_world){.width = 7, .height = 5, .exclusive = true});
}

enum { STRIP_WIDTH = 50 };

static void create_strip_grid(ag_agent *self) {
    ag_world_create(self, (ag_world){.width = STRIP_WIDTH, .height = 1, .exclusive = true});
}

static void create_hexagon_grid(ag_agent *self) {
    ag_world_create(
        self, (ag_world){.width = 4, .height = 2, .shape = AG_HEXAGON, .layers = AG_TABLE(layers)});
    ag_layer_set(self, 0, 1, 1, 5);
}

static void create_wide_grid(ag_agent *self) {
    ag_world_create(self, (ag_world){.width = 8192, .height = 2, .layers = AG_TABLE(layers)});
    for (int x = 4096; x < 8192; x++) ag_layer_set(self, 0, x, 0, 1);
}

static void die_if_lit(ag_agent *self) {
    if (((GridAgent *)ag_state(self))->lit) ag_die(self);
}

static const ag_kind continuous_kinds[] = {{.name = "fly",
                                            .state = AG_FIELDS(MovingAgent, x, y, vx, vy, heat),
                                            .space = AG_CONTINUOUS,
                                            .look = {"vx", "vy", .tint = "#ff0000", .size = 40}}};
static const ag_kind grid_kinds[] = {{.name = "lamp",
                                      .state = AG_FIELDS(GridAgent, x, y, lit),
                                      .space = AG_GRID,
                                      .look = {.colour = "lit"}}};
static const ag_kind unpositioned_kinds[] = {
    {.name = "guest", .state = AG_FIELDS(GridAgent, x, y, lit), .update = die_if_lit}};

#define MODEL(table, world)                                                                        \
    {.name = "test", .kinds = AG_TABLE(table), .facilitator.create = (world)}
static const ag_model continuous_model = MODEL(continuous_kinds, create_continuous_world),
                      tile_model = MODEL(grid_kinds, create_tile_grid),
                      hexagon_model = MODEL(grid_kinds, create_hexagon_grid),
                      wide_model = MODEL(grid_kinds, create_wide_grid),
                      strip_model = MODEL(grid_kinds, create_strip_grid),
                      unpositioned_model = MODEL(unpositioned_kinds, nullptr);

/* Ids are `spacing` apart. */
static ag_facilitator *set_up_model(const ag_model *model, const void *states, size_t count,
                                    ag_id spacing) {
    ag_error error;
    ag_facilitator *facilitator = ag_facilitator_create(model, &error);
    if (!facilitator) fail_msg("%s", error.message);
    for (size_t i = 0; i < count; i++)
        ag_facilitator_supply(facilitator, 0, 1 + (ag_id)i * spacing,
                              (const char *)states + i * model->kinds.items->state.size, nullptr);
    if (ag_facilitator_set_up(facilitator, 1, &error) != AG_OK) fail_msg("%s", error.message);
    return facilitator;
}

static ag_picture draw_model(const ag_model *model, const void *states, size_t count, int size) {
    ag_facilitator *facilitator = set_up_model(model, states, count, 1);
    ag_picture picture = {};
    assert_int_equal(
        ag_picture_draw(&picture, facilitator, (ag_picture_style){size, true}, nullptr), AG_OK);
    ag_facilitator_destroy(facilitator);
    return picture;
}

/* From the bottom left. */
static unsigned get_pixel(const ag_picture *picture, int x, int y) {
    const uint8_t *pixel = picture->pixels + 3 * ((picture->height - 1 - y) * picture->width + x);
    return (unsigned)(pixel[0] << 16 | pixel[1] << 8 | pixel[2]);
}

enum { WHITE = 0xffffff, UNLIT = 0x4f8ff7, LIT = 0xf2655a, LAYER_COLOUR = 0x73ff73 };

static void headings_colours_and_picking_match_the_reference(void **unused) {
    enum { COUNT = 2500 };
    static MovingAgent agents[COUNT];
    unsigned short seed[3] = {1};
    for (MovingAgent *agent = agents; agent < agents + COUNT; agent++)
        *agent = (MovingAgent){200 * erand48(seed), 100 * erand48(seed), erand48(seed) - 0.5,
                               erand48(seed) - 0.5, 60 * erand48(seed) - 17};
    agents[0].vx = agents[0].vy = agents[1].vx = agents[2].vy = 0;
    agents[3].heat = NAN;
    agents[4].heat = INFINITY;
    ag_facilitator *facilitator = set_up_model(&continuous_model, agents, COUNT, 1);
    ag_scene scene;
    assert_true(ag_scene_capture(&scene, facilitator, &(ag_layout){}, "heat"));

    const ag_markers *markers = scene.markers.items;
    assert_true(markers->colouring.low == -20 && markers->colouring.high == 50);
    for (size_t i = 0; i < COUNT; i++) {
        const MovingAgent *agent = &agents[markers->agents.ids[i] - 1];
        double heading = atan2(agent->vy, agent->vx) * 128 / M_PI;
        double palette_index = fmin(fmax((agent->heat + 20) / 70 * 255, 0), 255);
        assert_true(fabs(remainder(markers->headings[i] - heading, 256)) < 0.7);
        assert_true(fabs(markers->colouring.palette_indices[i] - palette_index) < 0.501);
        assert_int_equal(ag_scene_find_nearest(&scene, agent->x, agent->y, 0),
                         markers->agents.ids[i]);
    }
    assert_int_equal(ag_scene_find_nearest(&scene, -30, 50, 9), AG_NOBODY);
    assert_int_not_equal(ag_scene_find_nearest(&scene, -30, 50, 15), AG_NOBODY);
    free(scene.bytes);
    ag_facilitator_destroy(facilitator);
}

static void an_arrow_follows_its_heading_and_is_clipped(void **unused) {
    MovingAgent agents[] = {{100, 50, 0, 3}, {0, 0, -1, -1}, {199.9, 99.9, 1, 1}};
    ag_picture picture = draw_model(&continuous_model, agents, AG_COUNT(agents), 200);
    assert_true(picture.width == 200 && picture.height == 100);
    assert_int_equal(get_pixel(&picture, 100, 64), 0xff0000);
    assert_int_equal(get_pixel(&picture, 100, 36), WHITE);
    assert_int_equal(get_pixel(&picture, 114, 50), WHITE);
    assert_int_equal(get_pixel(&picture, 0, 0), 0xff0000);
    assert_int_equal(get_pixel(&picture, 199, 99), 0xff0000);
    ag_picture_free(&picture);
}

static void tiles_fill_their_cells_with_no_seam(void **unused) {
    GridAgent agents[35];
    for (int i = 0; i < 35; i++) agents[i] = (GridAgent){i % 7, i / 7, i % 3 == 0};
    ag_picture picture = draw_model(&tile_model, agents, 35, 21);
    for (int y = 0; y < 15; y++)
        for (int x = 0; x < 21; x++)
            assert_int_equal(get_pixel(&picture, x, y),
                             agents[y / 3 * 7 + x / 3].lit ? LIT : UNLIT);
    ag_picture_free(&picture);
}

/* At some sizes a pixel's centre is exactly on the edge between two tiles. */
static void small_tiles_meet_at_any_size(void **unused) {
    GridAgent row[STRIP_WIDTH];
    for (int x = 0; x < STRIP_WIDTH; x++) row[x] = (GridAgent){x};
    for (int size = 2 * STRIP_WIDTH; size < 7 * STRIP_WIDTH; size++) {
        ag_picture picture = draw_model(&strip_model, row, STRIP_WIDTH, size);
        for (int x = 0; x < size; x++) assert_int_equal(get_pixel(&picture, x, 1), UNLIT);
        ag_picture_free(&picture);
    }
}

static void layers_are_drawn_below_agents_with_hexagon_offsets(void **unused) {
    ag_picture picture =
        draw_model(&hexagon_model, (GridAgent[]){{1, 1, true}, {1, 0, false}}, 2, 90);
    assert_int_equal(get_pixel(&picture, 40, 30), LIT);
    assert_int_equal(get_pixel(&picture, 30, 10), UNLIT);
    for (int x = 0; x < 90; x++)
        assert_int_equal(get_pixel(&picture, x, 39), x >= 30 && x < 50 ? LAYER_COLOUR : WHITE);
    ag_picture_free(&picture);
}

static void a_large_layer_is_downsampled(void **unused) {
    ag_picture picture = draw_model(&wide_model, nullptr, 0, 8192);
    assert_int_equal(get_pixel(&picture, 4095, 0), WHITE);
    assert_int_equal(get_pixel(&picture, 4096, 0), LAYER_COLOUR);
    assert_int_equal(get_pixel(&picture, 4096, 1), WHITE);
    ag_picture_free(&picture);
}

static void unpositioned_agents_get_distinct_stable_positions(void **unused) {
    static const GridAgent agents[300] = {[0].lit = true};
    const struct {
        size_t count;
        ag_id spacing;
    } cases[] = {{2, 1}, {64, 1}, {65, 1}, {300, 3}, {300, 1000000000000}};
    for (size_t c = 0; c < AG_COUNT(cases); c++) {
        ag_facilitator *facilitator =
            set_up_model(&unpositioned_model, agents, cases[c].count, cases[c].spacing);
        ag_layout layout = {};
        ag_scene before, after;
        assert_true(ag_scene_capture(&before, facilitator, &layout, nullptr));
        const ag_markers *markers = before.markers.items;
        for (size_t i = 0; i < cases[c].count; i++) {
            assert_true(markers->x[i] > 0 && markers->x[i] < before.width);
            assert_true(markers->y[i] > 0 && markers->y[i] < before.height);
            for (size_t j = 0; j < i; j++)
                assert_true(hypotf(markers->x[i] - markers->x[j], markers->y[i] - markers->y[j]) >
                            markers->size);
        }
        assert_true(before.width < 100);

        ag_id second = markers->agents.ids[1];
        assert_int_equal(ag_facilitator_step(facilitator, 1, nullptr), AG_OK);
        assert_true(ag_scene_capture(&after, facilitator, &layout, nullptr));
        if (cases[c].spacing < 4) {
            assert_int_equal(ag_scene_find_nearest(&after, markers->x[0], markers->y[0], 0),
                             AG_NOBODY);
            assert_int_equal(ag_scene_find_nearest(&after, markers->x[1], markers->y[1], 0),
                             second);
        }
        free(before.bytes);
        free(after.bytes);
        ag_facilitator_destroy(facilitator);
    }
}

static void a_png_reads_back_as_drawn(void **unused) {
    ag_picture picture = draw_model(&continuous_model, &(MovingAgent){100, 50, 1, 3}, 1, 101);
    FILE *file = tmpfile();
    assert_int_equal(ag_picture_write_png(file, &picture, nullptr), AG_OK);
    assert_int_equal(fseek(file, 0, SEEK_SET), 0);
    png_image image = {.version = PNG_IMAGE_VERSION};
    static uint8_t pixels[101 * 51 * 3];
    assert_true(png_image_begin_read_from_stdio(&image, file));
    assert_int_equal(PNG_IMAGE_SIZE(image), sizeof pixels);
    assert_true(png_image_finish_read(&image, nullptr, pixels, 0, nullptr));
    assert_memory_equal(pixels, picture.pixels, sizeof pixels);
    fclose(file);
    ag_picture_free(&picture);
}

static bool cancel_when_zero(void *remaining_count) { return --*(int *)remaining_count == 0; }

static void crowded_markers_shrink_and_drawing_can_be_cancelled(void **unused) {
    enum { COUNT = 6400 }; /* Reduces the diameter from 40 to 10. */
    static MovingAgent agents[COUNT];
    for (size_t i = 0; i < COUNT; i++) agents[i] = (MovingAgent){100, 50, .vx = 1};
    ag_picture picture = draw_model(&continuous_model, agents, COUNT, 200);
    assert_int_equal(get_pixel(&picture, 100, 50), 0xff0000);
    assert_int_equal(get_pixel(&picture, 107, 50), 0xffffff);
    ag_picture_free(&picture);

    ag_facilitator *facilitator = set_up_model(&continuous_model, agents, COUNT, 1);
    int remaining_count = 3;
    ag_picture_style style = {.should_cancel = cancel_when_zero, .context = &remaining_count};
    assert_int_equal(ag_picture_draw(&picture, facilitator, style, nullptr), AG_FAILED);
    assert_int_equal(remaining_count, 0);
    ag_picture_free(&picture);
    ag_facilitator_destroy(facilitator);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(headings_colours_and_picking_match_the_reference),
        cmocka_unit_test(an_arrow_follows_its_heading_and_is_clipped),
        cmocka_unit_test(tiles_fill_their_cells_with_no_seam),
        cmocka_unit_test(small_tiles_meet_at_any_size),
        cmocka_unit_test(layers_are_drawn_below_agents_with_hexagon_offsets),
        cmocka_unit_test(a_large_layer_is_downsampled),
        cmocka_unit_test(unpositioned_agents_get_distinct_stable_positions),
        cmocka_unit_test(a_png_reads_back_as_drawn),
        cmocka_unit_test(crowded_markers_shrink_and_drawing_can_be_cancelled),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
