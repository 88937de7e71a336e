/* Run-time detection of the CPU's instruction sets. */
#include <agency/facilitator.h>

const char *const ag_isa_names[AG_ISA_COUNT] = {"auto", "scalar", "sse2", "avx2", "avx512", "neon"};

bool ag_isa_is_supported(ag_isa isa) {
    switch (isa) {
#if defined(__x86_64__)
    case AG_ISA_AVX2: return __builtin_cpu_supports("avx2");
    case AG_ISA_AVX512:
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
    case AG_ISA_SSE2:
#elif defined(__aarch64__)
    case AG_ISA_NEON:
#endif
    case AG_ISA_AUTO:
    case AG_ISA_SCALAR: return true;
    default: return false;
    }
}
