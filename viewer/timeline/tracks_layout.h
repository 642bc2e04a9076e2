/* What tracks.c and tracks_build.c share. */
#pragma once

#include "timeline/tracks.h"

struct lane_place {
    size_t row;
    int lane;
};

/* Keeps the user's choices. */
void tracks_drop_rows(struct tracks *tracks);

void tracks_lay_out(struct tracks *tracks);
