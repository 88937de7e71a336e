# The bundled models. Each defines ag_model_NAME, which bundled.c lists.
add_library(agency_models STATIC
    boids.c
    bundled.c
    circles.c
    epidemic.c
    flocking.c
    market/audit.c
    market/board.c
    market/decision.c
    market/investor.c
    market/manager.c
    market/model.c
    market/player.c
    market/protocol.c
    market/settlement.c
    market/strategies.c
    market/tournament.c
    messaging.c
    prisoners/external_request.c
    prisoners/match.c
    prisoners/population.c
    prisoners/strategies.c
    schelling.c
    spatial_dilemma.c
    ultradome.c
    wolfsheep.c)
target_link_libraries(agency_models PUBLIC agency_protocol)
agency_require_public_headers(agency_models)
