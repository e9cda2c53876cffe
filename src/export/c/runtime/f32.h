#pragma once

#define WEIGHT(stored) (stored)
#define BIAS(stored) (stored)
#define NEXT_SCALE(at) 1.0f
