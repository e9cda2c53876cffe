#pragma once
#include "half.h"

#define WEIGHT(stored) from_half(stored)
#define BIAS(stored) from_half(stored)
#define NEXT_SCALE(at) 1.0f
