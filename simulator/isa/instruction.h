/* One decoded instruction. A PTX statement becomes one or more. */
#pragma once

#include "isa/types.h"

enum { MAX_SOURCES = 6, MAX_RESULTS = 4, ACCESS_PATTERNS = 256 };

/* Beside each, where its operands are. An address is always src[0] plus `offset`. */
typedef enum __attribute__((packed)) opcode {
    OP_COMPUTE,        /* dst[0] = compute(src[0..3]) */
    OP_SPECIAL,        /* dst[0] = the special register `mode` */
    OP_LOAD_PARAMETER, /* dst[] = the kernel's parameters at `offset` */
    OP_LOAD,           /* dst[] = memory */
    OP_STORE,          /* memory = src[1..] */
    OP_ATOMIC,         /* dst[0], if any, = memory; `mode` combines it with src[1] and src[2] */
    OP_FENCE,
    OP_PROXY_FENCE,
    OP_GRID_WAIT,       /* for the kernel before this one */
    OP_GRID_RELEASE,    /* lets the next one start */
    OP_INIT_FENCE,      /* releases the thread's mbarrier.init alone */
    OP_ASYNC_STORE,     /* as OP_STORE, and completes on the mbarrier at generic address src[5] */
    OP_ASYNC_REDUCE,    /* the same for an OP_ATOMIC with no result */
    OP_MBARRIER,        /* see mbarrier_mode */
    OP_ASYNC,           /* see async_mode */
    OP_MATRIX_ROW,      /* checks the generic address of a matrix's row; `mode` is 1 to store */
    OP_SLEEP,           /* for src[0] nanoseconds */
    OP_NOTHING,         /* a hint */
    OP_BRANCH,          /* to `target` */
    OP_COLLECTIVE,      /* `mode` over src[0..2] of the lanes in src[3] */
    OP_BARRIER,         /* number src[0], for src[1] threads or 0 for all, reducing src[2] */
    OP_CLUSTER_BARRIER, /* see cluster_mode */
    OP_CALL,            /* calls[target]; an indirect one to src[0] */
    OP_RETURN,
    OP_EXIT,
    OP_TRAP,
    OP_UNSUPPORTED, /* an error once it is reached; `problem` says why */
} opcode;

typedef enum __attribute__((packed)) memory_order {
    ORDER_WEAK = 0,
    ORDER_RELAXED = 1, /* the bit that all strong orders have */
    ORDER_ACQUIRE = 1 | 2,
    ORDER_RELEASE = 1 | 4,
    ORDER_ACQ_REL = 1 | 2 | 4,
    ORDER_SC = 1 | 2 | 4 | 8,
} memory_order;

/* The system is one device. */
typedef enum __attribute__((packed)) memory_scope {
    SCOPE_BLOCK,
    SCOPE_CLUSTER,
    SCOPE_DEVICE,
} memory_scope;

typedef enum atomic_mode {
    ATOMIC_ADD,
    ATOMIC_MIN,
    ATOMIC_MAX,
    ATOMIC_AND,
    ATOMIC_OR,
    ATOMIC_XOR,
    ATOMIC_INC,
    ATOMIC_DEC,
    ATOMIC_EXCH,
    ATOMIC_CAS,
} atomic_mode;

typedef enum collective_mode {
    SHUFFLE_UP,
    SHUFFLE_DOWN,
    SHUFFLE_BFLY,
    SHUFFLE_IDX,
    VOTE_ALL,
    VOTE_ANY,
    VOTE_UNI,
    VOTE_BALLOT,
    MATCH_ANY,
    MATCH_ALL,
    WARP_BARRIER,
    WARP_ELECT,
    WARP_REDUCE, /* plus an atomic_mode */
} collective_mode;

typedef enum barrier_mode {
    BARRIER_SYNC,
    BARRIER_ARRIVE,
    BARRIER_POPC,
    BARRIER_AND,
    BARRIER_OR,
} barrier_mode;

typedef enum cluster_mode { CLUSTER_ARRIVE, CLUSTER_WAIT } cluster_mode;

typedef enum mbarrier_mode {
    MBARRIER_INIT, /* for src[1] arrivals */
    MBARRIER_INVALIDATE,
    MBARRIER_ARRIVE,      /* src[1] times, having expected src[2] bytes; dst[0] = the state */
    MBARRIER_ARRIVE_DROP, /* the same, and for later phases too */
    MBARRIER_EXPECT,      /* src[2] bytes */
    MBARRIER_COMPLETE,    /* src[2] bytes */
    MBARRIER_TEST,        /* dst[0] = whether the phase of state src[1] is over */
    MBARRIER_TEST_PARITY, /* the same for the phase of parity src[1] */
} mbarrier_mode;

/* A copy goes to the address, from generic address src[1]. It reads src[3] of its src[2] bytes. */
typedef enum async_mode {
    ASYNC_COPY,
    ASYNC_BULK_LOAD, /* completes on the mbarrier at generic address src[4]; see `multicast` */
    ASYNC_BULK_STORE,
    ASYNC_COMMIT,
    ASYNC_BULK_COMMIT,
    ASYNC_WAIT, /* these three leave src[0] groups pending */
    ASYNC_BULK_WAIT,
    ASYNC_BULK_WAIT_READ,
    ASYNC_ARRIVE, /* on the mbarrier at the address, when the thread's copies are done */
    ASYNC_ARRIVE_NOINC,
} async_mode;

/* Each vector register is followed by its y and z. */
typedef enum special_register {
    SPECIAL_TID = 0,
    SPECIAL_NTID = 3,
    SPECIAL_CTAID = 6,
    SPECIAL_NCTAID = 9,
    SPECIAL_CLUSTERID = 12,
    SPECIAL_NCLUSTERID = 15,
    SPECIAL_CLUSTER_CTAID = 18,
    SPECIAL_CLUSTER_NCTAID = 21,
    SPECIAL_CLUSTER_RANK = 24,
    SPECIAL_CLUSTER_SIZE,
    SPECIAL_EXPLICIT_CLUSTER,
    SPECIAL_OWN_ADDRESS, /* the shared address src[0], mapped to the running block */
    SPECIAL_LANEID,
    SPECIAL_WARPID,
    SPECIAL_SMID,
    SPECIAL_LANEMASK_EQ,
    SPECIAL_LANEMASK_LT,
    SPECIAL_LANEMASK_LE,
    SPECIAL_LANEMASK_GT,
    SPECIAL_LANEMASK_GE,
    SPECIAL_ACTIVE_MASK,
    SPECIAL_CLOCK,
    SPECIAL_CLOCK_HIGH,
    SPECIAL_GRID_WORKSPACE_HIGH,
    SPECIAL_GRID_WORKSPACE_LOW,
    SPECIAL_DYNAMIC_SHARED_BYTES,
    SPECIAL_TOTAL_SHARED_BYTES,
} special_register;

/* All zeros is the constant 0. */
typedef struct operand {
    uint32_t bits : 7; /* a register's width */
    uint32_t is_register : 1;
    uint32_t index : 24; /* of a register, or of a row in the program's constants */
} operand;

/* Whether its high words mean anything. */
INLINE bool is_wide(operand o) {
    return !o.is_register || o.bits > 32;
}

/* The index lies so that masking it out gives the row's offset, which GCC would find by two shifts.
 */
INLINE const split_row *operand_row(operand o, const split_row *registers,
                                    const split_row *constants) {
    _Static_assert(sizeof(split_row) == 1 << 8 && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
                   "the mask assumes both");
    uint32_t word;
    memcpy(&word, &o, sizeof word);
    return (const split_row *)((const char *)(o.is_register ? registers : constants) +
                               (word & ~0xffU));
}

typedef struct source_line {
    const char *file;
    uint32_t line;
    const struct source_line *caller; /* where it was inlined */
} source_line;

/* What a kernel does with the value of a volatile load or an atomic, from data up to a flag. */
typedef enum __attribute__((packed)) read_role {
    READ_DATA,
    READ_TESTS_AND_USES, /* a branch tests its bits, and it goes elsewhere too */
    READ_ONLY_TESTS,     /* it decides branches and nothing else */
    READ_POLLS,          /* it decides whether a loop around the read goes on */
} read_role;

/* An instruction whose result may not depend on one of its first two sources. */
typedef enum __attribute__((packed)) choice {
    CHOICE_NONE,
    CHOICE_SELECT, /* by src[2] */
    CHOICE_AND,    /* of predicates */
    CHOICE_OR,
} choice;

/* An instruction's use of the value of a speculative load; see ptx/discards.c. */
typedef struct consumer {
    uint8_t
        condition; /* if `conditional`, only the lanes in which this source is `wanted` use it */
    bool conditional, wanted;
    bool for_warp; /* a use by any lane is one by all */
    uint16_t speculation;
    const struct consumer *next;
} consumer;

typedef struct instruction instruction;

/* Computes all 32 lanes. Lanes that are not running hold garbage, on which it must not trap. */
typedef void compute_fn(const instruction *, row *out, const row *a, const row *b, const row *c,
                        const row *d);

/* The same, straight from the instruction's operands; see isa/quick.h. */
typedef void quick_fn(const instruction *, split_row *out, const split_row *registers,
                      const split_row *constants);

/* A set of registers in one word, in which every 63rd shares a bit. */
typedef uint64_t register_marks;
#define ALWAYS_MARKED (1ULL << 63)
INLINE register_marks mark_of(uint32_t index) {
    return 1ULL << index % 63;
}

struct instruction {
    /* Its operands, with ALWAYS_MARKED unless it is an OP_COMPUTE with no guard or `consumes`. */
    register_marks marks;
    quick_fn *quick; /* of an OP_COMPUTE */
    opcode op;
    uint8_t mode;
    uint8_t counted; /* 1 for one instruction of each statement, else 0 */
    bool guard_negated;
    operand guard; /* runs unguarded unless this is a register */
    uint32_t rank; /* of diverged lanes, those at the lowest rank run first */
    operand dst[MAX_RESULTS], src[MAX_SOURCES];
    union {
        compute_fn *compute;
        uint64_t offset;
        uint32_t target;
        const char *problem;
    };
    ptx_type type, source_type;
    uint8_t width;     /* the elements of a vector access */
    uint8_t bytes;     /* of an access, for each lane */
    bool one_word;     /* an access of 4 bytes, whose register is no wider */
    bool wide_address; /* src[0] has high words that count */
    uint8_t pattern;   /* where its access is remembered; see exec/pattern.h */
    state_space space;
    memory_order order;
    memory_scope scope;
    bool is_volatile : 1;
    bool system_scope : 1;   /* its scope takes in the host too */
    bool non_coherent : 1;   /* ld.global.nc */
    bool aligned : 1;        /* a barrier that all threads must reach at one instruction */
    bool moves_bits : 1;     /* each bit of the result depends on few bits of the sources */
    bool carries_up : 1;     /* no bit of the result depends on a higher bit of the sources */
    bool result_used : 1;    /* some instruction reads dst[0] */
    bool subtracts : 1;      /* integers */
    bool compares_order : 1; /* less or greater, and not merely equal */
    bool in_loop : 1;
    bool cluster_space : 1;      /* .shared::cluster, which reaches other blocks */
    bool multicast : 1;          /* a bulk load into each block whose rank is in the mask src[5] */
    uint8_t unused_elements : 4; /* of a weak vector load */
    read_role role;
    choice choice;
    uint16_t speculation; /* a speculative load's number in its program, from 1; else 0 */
    uint32_t options;     /* see isa/isa.h */
    uint32_t text_offset;
    const char *form; /* of an OP_COMPUTE: its row's */
    const consumer *consumes;
    const source_line *source; /* NULL without -lineinfo */
};

INLINE bool order_includes(memory_order order, memory_order part) {
    return (order & part) == part;
}

/* Compilers peel and unroll loops, so one access in the source may be several instructions. */
static inline bool same_source(const instruction *a, const instruction *b) {
    if (a == b) return true;
    const source_line *x = a->source, *y = b->source;
    if (a->op != b->op || !x) return false;
    while (x && y && x->line == y->line && x->file == y->file) x = x->caller, y = y->caller;
    return !x && !y;
}
