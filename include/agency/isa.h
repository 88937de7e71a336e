/* Compiles one source for several instruction sets, with dispatch at run time. */
#pragma once

#include <agency/facilitator.h>

/* Applies F(isa, function attributes, 32-bit lane count, ...) to each instruction set. */
// clang-format off
#if defined(__x86_64__)
#if defined(__clang__)
#define AG_AVX512_ target("avx512f,avx512dq,avx512bw,avx512vl"), min_vector_width(512)
#else
#define AG_AVX512_ target("avx512f,avx512dq,avx512bw,avx512vl,prefer-vector-width=512")
#endif
#define AG_EACH_ISA(F, ...)                                                                        \
    F(AG_ISA_SCALAR, , 1, __VA_ARGS__)                                                             \
    F(AG_ISA_SSE2, , 4, __VA_ARGS__)                                                               \
    F(AG_ISA_AVX2, __attribute__((target("avx2"))), 8, __VA_ARGS__)                                \
    F(AG_ISA_AVX512, __attribute__((AG_AVX512_)), 16, __VA_ARGS__)
#elif defined(__aarch64__)
#define AG_EACH_ISA(F, ...) F(AG_ISA_SCALAR, , 1, __VA_ARGS__) F(AG_ISA_NEON, , 4, __VA_ARGS__)
#else
#define AG_EACH_ISA(F, ...) F(AG_ISA_SCALAR, , 1, __VA_ARGS__)
#endif
// clang-format on
