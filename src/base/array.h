/* Typed growable arrays. Each is a union with an ag_list, which holds the untyped logic. */
#pragma once

#include "base/macros.h"

#include <agency/record.h>

/* Grows `list` to at least `capacity` items, by at least half. False if allocation fails. */
bool ag_list_reserve(ag_list *list, size_t item_size, size_t capacity);

/* ag_list_append without the zeroing. */
AG_INLINE void *ag_list_push(ag_list *list, size_t item_size) {
    if (__builtin_expect(list->count == list->capacity, 0) &&
        !ag_list_reserve(list, item_size, (size_t)list->count + 1))
        return nullptr;
    return (char *)list->items + item_size * list->count++;
}

/* Empties a reusable list, and frees it if most of its capacity was unused. */
AG_INLINE void ag_list_clear(ag_list *list) {
    if (list->capacity > 4096 && list->count < list->capacity / 8) ag_list_free(list);
    list->count = 0;
}

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses,bugprone-assignment-in-if-condition)
/* The type of an array of `Item`. Zero-initialised is empty. */
#define AG_ARRAY(Item)                                                                             \
    union { struct { Item *items; uint32_t count, capacity; }; ag_list list; }

#define ag_array_reserve(array, size) ag_list_reserve(&(array)->list, sizeof *(array)->items, size)
#define ag_array_clear(array) ag_list_clear(&(array)->list)
#define ag_array_free(array) ag_list_free(&(array)->list)

/* A new uninitialised last item, or null if allocation fails. */
#define ag_array_push(array)                                                                       \
    ((typeof((array)->items))ag_list_push(&(array)->list, sizeof *(array)->items))

/* Appends a value. False if allocation fails. */
#define ag_array_append(array, ...)                                                                \
    ({ auto appended_ = ag_array_push(array); if (appended_) *appended_ = (__VA_ARGS__);           \
       appended_ != nullptr; })

/* Points `item` at each item of anything with `items` and `count`, which must not grow meanwhile. */
#define AG_FOR_EACH(item, array)                                                                   \
    for (typeof(&*(array).items) item = (array).items, item##_end_ = item + (array).count;         \
         item != item##_end_; item++)
// NOLINTEND(bugprone-macro-parentheses,bugprone-assignment-in-if-condition)
// clang-format on
