target_sources(agency PRIVATE
    record.c
    record_stream.c
    value.c)
