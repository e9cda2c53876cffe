/* The ranges of a network's values, which integer arithmetic needs. */
#ifndef SAEP_NET_CALIBRATION_H
#define SAEP_NET_CALIBRATION_H

#include "net/network.h"

/* How many rows are worth running. */
size_t calibration_rows(const struct network *network);

/* Sets the reach of the input and of each layer, from inputs[rows][the input's shape]. */
saep_status network_calibrate(struct network *network, const float *inputs, size_t rows,
                              saep_error *error);

#endif
