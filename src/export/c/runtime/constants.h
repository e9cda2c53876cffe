#pragma once

#include <stddef.h>
#include <stdint.h>

enum { TAKE_VALUE, TAKE_MONTH, TAKE_DAY, TAKE_WEEKDAY, TAKE_HOUR, TAKE_LEVEL };
enum { APPLY_NONE, APPLY_RELU, APPLY_SIGMOID, APPLY_SILU };
