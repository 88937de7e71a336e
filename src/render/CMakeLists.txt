find_library(PNG_LIBRARY png REQUIRED)

target_sources(agency_io PRIVATE
    colouring.c
    column.c
    chart.c
    layout_default.c
    layout_force.c
    picture.c
    scene.c
    svg.c)
target_link_libraries(agency_io PUBLIC ${PNG_LIBRARY})
