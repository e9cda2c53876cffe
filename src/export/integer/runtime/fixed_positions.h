#pragma once

/* A position among a feature's slots has this many fraction bits. */
#define POSITION_BITS(slots) ((slots) > 128 ? 0 : 8)
