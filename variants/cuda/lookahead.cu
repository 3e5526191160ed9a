/* Persistent blocks fed by bulk copies. The kernel is library/cuda/lookahead.cu. */
#include "planned.h"

const sb_variant *scanbench_variant(uint32_t index) {
    static sb_variant variant = planned_variant<tuned<SB_CUDA_LOOKAHEAD>>(
        "lookahead", "Persistent, warp-specialised, bulk copies (sm_90 and later)");
    variant.features = SB_IN_PLACE | SB_TOTAL | SB_INIT;
    return index == 0 ? &variant : nullptr;
}
