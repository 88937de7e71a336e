/* Included before all code under test. Redirects to the explorer the C library calls that allocate,
 * block, read the clock, or access memory without compiler instrumentation. */
#pragma once

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

void *explorer_allocate(size_t alignment, size_t size, int fill_byte);
void *explorer_resize(void *block, size_t size);
void explorer_free(void *block);
void *explorer_move(void *to, const void *from, size_t size);
void *explorer_fill(void *to, int byte, size_t size);
int explorer_lock(pthread_mutex_t *mutex);
int explorer_unlock(pthread_mutex_t *mutex);
int explorer_read_clock(struct timespec *now);

/* The contents of uninitialised memory. */
enum { EXPLORER_POISON = 0xa5 };

#ifdef __SANITIZE_THREAD__
#undef __SANITIZE_THREAD__ /* Disables the fiber annotations: there is no sanitizer runtime. */
#define malloc(size) explorer_allocate(0, size, EXPLORER_POISON)
#define calloc(count, size) explorer_allocate(0, (size_t)(count) * (size), 0)
#define aligned_alloc(alignment, size) explorer_allocate(alignment, size, EXPLORER_POISON)
#define realloc(block, size) explorer_resize(block, size)
#define free(...) explorer_free(__VA_ARGS__)
#define memcpy(...) explorer_move(__VA_ARGS__)
#define memmove(...) explorer_move(__VA_ARGS__)
#define memset(...) explorer_fill(__VA_ARGS__)
#define pthread_mutex_lock(mutex) explorer_lock(mutex)
#define pthread_mutex_unlock(mutex) explorer_unlock(mutex)
#define clock_gettime(clock, now) explorer_read_clock(now)
#endif
