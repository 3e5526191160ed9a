/* The forms that cccl_forms.cu compiles for the CUB and Thrust peers: narrow types, a wider output,
 * keys, reversal, and the operators past SB_AFFINE. */
#pragma once

#include <scanbench/plugin.h>

enum class Peer { CUB, CUB_DETERMINISTIC, THRUST };

inline bool is_further_form(const sb_call *call) {
    return call->type & SB_NARROW_TYPES || call->op & (SB_PRODUCT | SB_LOGSUMEXP | SB_RECURRENCE) ||
           call->features & (SB_WIDEN | SB_KEYS | SB_REVERSE);
}

/* Why the peer lacks it, or null. */
const char *missing_form(Peer peer, const sb_call *call);
/* With a null workspace this only sets `bytes`. */
int scan_form(Peer peer, const sb_call *call, void *workspace, size_t &bytes);
