find_library(JANSSON_LIBRARY jansson REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
find_library(ZLIB_LIBRARY z REQUIRED)

# igraph is loaded on demand, by the name that has the ABI version of its headers.
find_library(IGRAPH_LIBRARY igraph REQUIRED)
file(REAL_PATH ${IGRAPH_LIBRARY} igraph_path)
string(REGEX MATCH "libigraph\\.so(\\.[0-9]+)?" igraph_soname ${igraph_path})
set_source_files_properties(igraph_library.c PROPERTIES
    COMPILE_DEFINITIONS AG_IGRAPH_SONAME="${igraph_soname}")

agency_add_library(agency_io
    adjacency_matrix.c
    agents_read.c
    agents_write.c
    checkpoint.c
    checkpoint_blocks.c
    checkpoint_records.c
    config.c
    config_read.c
    config_write.c
    csv_cell.c
    csv_read.c
    edge_columns.c
    edge_evidence.c
    edge_list.c
    edges_read.c
    file.c
    graph_formats.c
    igraph_library.c
    input_summary.c
    json_read.c
    json_tree.c
    json_write.c
    matrix_market.c
    node_names.c
    output.c
    series_write.c
    settings.c
    spaces_write.c
    table.c
    table_dialect.c
    table_row.c
    text.c
    text_input.c)
target_link_libraries(agency_io PUBLIC agency ${JANSSON_LIBRARY} ${CSV_LIBRARY} ${UTF8PROC_LIBRARY}
    ${ZLIB_LIBRARY} ${CMAKE_DL_LIBS})
