#pragma once
#include "half.h"

#define WHOLE_WEIGHTS
#define WEIGHT(stored) ((float)(stored))
#define BIAS(stored) from_half(stored)
#define NEXT_SCALE(at) from_bits((uint32_t)SCALES[(at)->scale++] << 16)
