/* The table of bundled models. To add a model, list it here and its sources in CMakeLists.txt. */
#include <agency/bundled.h>

extern const ag_model ag_model_boids;
extern const ag_model ag_model_circles;
extern const ag_model ag_model_epidemic;
extern const ag_model ag_model_flocking;
extern const ag_model ag_model_market;
extern const ag_model ag_model_messaging;
extern const ag_model ag_model_prisoners;
extern const ag_model ag_model_schelling;
extern const ag_model ag_model_spatial_dilemma;
extern const ag_model ag_model_ultradome;
extern const ag_model ag_model_wolfsheep;

const ag_model *const ag_bundled_models[] = {
    &ag_model_boids,           &ag_model_circles,   &ag_model_epidemic,  &ag_model_flocking,
    &ag_model_market,          &ag_model_messaging, &ag_model_prisoners, &ag_model_schelling,
    &ag_model_spatial_dilemma, &ag_model_ultradome, &ag_model_wolfsheep, nullptr,
};
