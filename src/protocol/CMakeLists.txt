agency_add_library(agency_protocol
    auction.c
    contract_net.c
    diagram/draw.c
    diagram/read.c
    directory.c
    entrants.c
    exec.c
    external_player.c
    proposal.c
    subprocess.c)
target_link_libraries(agency_protocol PUBLIC agency_io)
