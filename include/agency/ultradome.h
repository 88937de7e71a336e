/* The interface for adding weapons and skins to the `ultradome` model.
 *
 * Register a behaviour with ag_behaviour_register, in the group AG_WEAPONS or AG_SKINS, and the
 * dome stocks it with the bundled items. The behaviour has no data, and its subject is an
 * ag_strike. A weapon receives a strike whose strength is the attacker's health, and sets all three
 * members. A skin reduces the strength, or leaves it unchanged. */
#pragma once

#define AG_WEAPONS "weapon"
#define AG_SKINS "skin"

typedef struct {
    char type[16];        /* Such as "fire". */
    char description[24]; /* Such as "a fireball". */
    double strength;      /* The health that the defender loses. */
} ag_strike;
