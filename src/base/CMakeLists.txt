target_sources(agency PRIVATE
    cgroup.c
    deadline_heap.c
    error.c
    exact_sum.c
    float_text.cpp
    inline_allocator.c
    isa.c
    map.c
    maths.c
    memory.c
    sort.c)
