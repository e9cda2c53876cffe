/* The kernels, each file building on those before it. For OpenCL the build joins them into one
 * text in this order. */
/* clang-format off */
#include "train/device/ops.h"
#include "kernels/dialect.h"
#include "kernels/lanes.h"
#include "kernels/draw.h"
#include "kernels/multiply.h"
#include "kernels/gather.h"
#include "kernels/layers.h"
#include "kernels/windows.h"
#include "kernels/norm.h"
#include "kernels/embedding.h"
#include "kernels/losses.h"
#include "kernels/update.h"
#include "kernels/map.h"
/* clang-format on */
