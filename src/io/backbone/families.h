/* timm's architectures, from the stem to the features that the classifier reads. */
#ifndef SAEP_IO_BACKBONE_FAMILIES_H
#define SAEP_IO_BACKBONE_FAMILIES_H

#include "io/backbone/assembler.h"

saep_status resnet_build(struct assembler *to, saep_error *error);

saep_status mobilenet_v1_build(struct assembler *to, saep_error *error);
saep_status mobilenet_v2_build(struct assembler *to, saep_error *error);
saep_status mobilenet_v3_small_build(struct assembler *to, saep_error *error);
saep_status mobilenet_v3_large_build(struct assembler *to, saep_error *error);
saep_status mobilenet_v4_build(struct assembler *to, saep_error *error);

#endif
