/* The flags in a message's `flags_` that the inline accessors test. */
#pragma once

enum {
    AG_HEAP_CONTENT_ = 1, /* `content_` holds a pointer to the content. */
    AG_TIMER_ = 2,
};
