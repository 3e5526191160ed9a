/* Which bits of registers and memory hold a value that the program gave them.
 *
 * Loading or copying garbage is no fault: correct code does it and then discards it. It is reported
 * when it decides a branch, an address or a mask, or reaches the host, and the report names the
 * place that it came from. */
#pragma once

#include "exec/machine.h"
#include "report/finding.h"

/* Where undefined bits came from and what has been done to them; 0 for memory never written. */
typedef uint32_t origin;
enum {
    ORIGIN_COMPUTED = 1, /* not merely copied */
    ORIGIN_PADDING = 2,  /* copied in the way that the padding of a struct is */
    ORIGIN_UNSET_REGISTER = 4,
    ORIGIN_STEP = 4, /* the origins that instructions make follow in these steps */
};

typedef struct undefined_value {
    uint64_t bits;
    origin from;
} undefined_value;

/* origin.c */
origin origin_of_access(const memory_access *, unsigned lane, uint64_t offset);
origin origin_of_shuffle(warp *, const instruction *, unsigned lane, unsigned source,
                         lane_mask members);
/* `use` ends the message. Without a program, the user is the host. */
void report_undefined(origin, witness user, const char *use);

/* values.c */
void values_begin_block(block *);
void values_free_block(block *);
lane_mask undefined_lanes(const warp *, operand);
undefined_value register_state(const warp *, operand, unsigned lane);
void set_register_state(warp *, operand, unsigned lane, undefined_value);
void values_collective(warp *, const group *parts, unsigned count, const row *members,
                       const row *shuffle_sources);

/* bytes.c */
void bytes_load(const memory_access *);
void bytes_store(const memory_access *);
void bytes_atomic(const memory_access *, unsigned lane);
void bytes_transfer(const memory_access *to, const memory_access *from, lane_mask);
/* For the mbarrier that an instruction is about to use. */
void bytes_require(const memory_access *, unsigned lane);
void bytes_set(storage *, uint64_t offset, uint64_t size, bool defined);
/* NULL is plain host memory. */
void bytes_host_copy(allocation *target, uint64_t to, allocation *source, uint64_t from,
                     uint64_t size);
/* Shows the host what the launch has left in pinned and managed memory. */
void bytes_end_launch(void);
void bytes_forget(storage *);
