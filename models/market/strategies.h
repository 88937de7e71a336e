/* The bundled strategies and their tournament. They use only the public strategy interface. */
#pragma once

#include <agency/market.h>

extern const ag_market_strategy market_strategies[4];
extern const ag_tournament market_tournament;
