/* Finds a statement's row in the tables. */
#include "ptx/decode_arithmetic.h"

/* In the order of their bits. */
static const char *const option_names[] = {
    "rn",   "rz",        "rm",     "rp",      "rni",      "rzi",   "rmi",  "rpi",
    "ftz",  "sat",       "approx", "full",    "shiftamt", "clamp", "wrap", "rna",
    "relu", "satfinite", "NaN",    "xorsign", "abs",      NULL};

static const operand none;

GHashTable *index_operations(void) {
    static const operation *const tables[] = {integer_operations, bit_operations,
                                              float_operations,   packed_operations,
                                              compare_operations, convert_operations};
    GHashTable *by_form =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref);
    for (size_t i = 0; i < G_N_ELEMENTS(tables); i++) {
        for (const operation *o = tables[i]; o->form; o++) {
            GPtrArray *rows = g_hash_table_lookup(by_form, o->form);
            if (!rows) g_hash_table_insert(by_form, (char *)o->form, rows = g_ptr_array_new());
            g_ptr_array_add(rows, (void *)o);
        }
    }
    return by_form;
}

static const GPtrArray *rows_of(const decoder *d, const char *form) {
    return g_hash_table_lookup(d->operations, form);
}

static choice choice_of(const char *form, ptx_type type) {
    if (type != TYPE_PRED) return g_str_equal(form, "selp") ? CHOICE_SELECT : CHOICE_NONE;
    return g_str_equal(form, "and")  ? CHOICE_AND
           : g_str_equal(form, "or") ? CHOICE_OR
                                     : CHOICE_NONE;
}

static const operation *choose_operation(const decoder *d, instruction *in, const char *form) {
    const GPtrArray *rows = rows_of(d, form);
    for (unsigned i = 0; rows && i < rows->len; i++) {
        const operation *o = rows->pdata[i];
        const uint32_t source_types = o->source_types ? o->source_types : 1U << in->type;
        if (!(o->types >> in->type & 1) || !(source_types >> in->source_type & 1) ||
            in->options & ~o->options)
            continue;
        in->compute = o->compute;
        in->form = o->form;
        in->moves_bits = o->moves_bits;
        in->carries_up = o->carries_up;
        in->compares_order =
            g_str_has_prefix(form, "setp.") && strchr("lgh", form[strlen("setp.")]);
        in->choice = choice_of(form, in->type);
        return o;
    }
    return NULL;
}

void set_operation(const decoder *d, instruction *in, const char *form) {
    if (!choose_operation(d, in, form)) g_error("the tables have no '%s'", form);
}

const operation *take_operation(decoder *d, statement *s, const char *name, instruction *in) {
    for (int option; (option = take_one_of(s, option_names)) >= 0;) in->options |= 1U << option;
    char form[64];
    g_strlcpy(form, name, sizeof form);
    for (unsigned i = 0; i < s->word_count; i++) {
        g_strlcat(form, ".", sizeof form);
        g_strlcat(form, s->words[i], sizeof form);
    }
    s->word_count = 0;
    const operation *o = choose_operation(d, in, form);
    if (!o)
        unsupported(d,
                    rows_of(d, form) ? "this form is not supported" : "the instruction is unknown");
    return o;
}

void take_sources(decoder *d, statement *s, instruction *in, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        in->src[i] = source_operand(d, &s->arguments[1 + i], in->source_type);
}

/* nvcc writes some shifts as multiplications. */
static bool is_shift(const statement *s) {
    const argument *factor = &s->arguments[2];
    return g_str_equal(s->name, "mul") && !is_float(s->types[0]) &&
           factor->kind == ARGUMENT_NUMBER && !(factor->number.bits & (factor->number.bits - 1));
}

void decode_plain(decoder *d, statement *s) {
    instruction in = new_instruction(d, OP_COMPUTE);
    if (s->type_count > 1) in.source_type = s->types[1];
    const operation *o = take_operation(d, s, s->name, &in);
    expect_arguments(d, 1 + o->sources, 1 + o->sources);
    take_sources(d, s, &in, o->sources);
    in.moves_bits |= is_shift(s);
    in.subtracts = g_str_equal(s->name, "sub") && !is_float(in.type);
    in.dst[0] = result_operand(d, &s->arguments[0]);
    emit(d, &in);
}

void emit_into(decoder *d, operand result, const char *form, ptx_type type, operand a, operand b,
               operand c) {
    instruction in = new_instruction(d, OP_COMPUTE);
    in.type = in.source_type = type;
    in.dst[0] = result;
    in.src[0] = a;
    in.src[1] = b;
    in.src[2] = c;
    set_operation(d, &in, form);
    emit(d, &in);
}

static void decode_wide_move(decoder *d, const argument *to, const argument *from) {
    operand results[2], sources[2];
    wide_operand(d, to, results);
    wide_operand(d, from, sources);
    for (unsigned i = 0; i < 2; i++) {
        if (!results[i].is_register) unsupported(d, "its result is not a register");
        emit_into(d, results[i], "mov", TYPE_B64, sources[i], none, none);
    }
}

/* mov also packs a list of registers into one, and unpacks one into a list. */
static void decode_move(decoder *d, statement *s) {
    expect_arguments(d, 2, 2);
    if (decode_vector_move(d, s)) return;
    const argument *to = &s->arguments[0], *from = &s->arguments[1];
    const unsigned parts = item_count(to) * item_count(from), bits = type_infos[s->types[0]].bits;
    if (s->types[0] == TYPE_B128) {
        decode_wide_move(d, to, from);
        return;
    }
    if (parts == 1) {
        decode_plain(d, s);
        return;
    }
    if ((parts != 2 && parts != 4) || MIN(item_count(to), item_count(from)) > 1)
        unsupported(d, "this form is not supported");
    if (item_count(to) > 1) {
        const operand whole = source_operand(d, from, s->types[0]);
        for (unsigned i = 0; i < parts; i++)
            emit_into(d, result_operand(d, item_at(to, i)), "shr", TYPE_B64, whole,
                      constant_operand(d, i * bits / parts), none);
        return;
    }
    instruction in = new_instruction(d, OP_COMPUTE);
    if (!choose_operation(d, &in, parts == 2 ? "mov.pack2" : "mov.pack4"))
        unsupported(d, "this form is not supported");
    for (unsigned i = 0; i < parts; i++) in.src[i] = source_operand(d, item_at(from, i), TYPE_B64);
    in.dst[0] = result_operand(d, to);
    emit(d, &in);
}

/* add, sub and mad read the carry flag if their name ends in c, and set it if they have .cc.
 * A subtraction adds the complement, so the flag is clear after a borrow. The manual says set, but
 * nvcc's own 128-bit division follows subc.cc with addc, and needs it this way. */
static void decode_with_carry(decoder *d, statement *s) {
    const bool reads = g_str_has_suffix(s->name, "c"), sets = take_word(s, "cc");
    if (!reads && !sets) {
        decode_plain(d, s);
        return;
    }
    const ptx_type type = s->types[0];
    const bool subtracts = g_str_has_prefix(s->name, "sub"),
               fused = g_str_has_prefix(s->name, "mad");
    if (!(INTEGER_TYPES >> type & 1)) unsupported(d, "its type is not supported");
    expect_arguments(d, 3 + fused, 3 + fused);
    operand a = source_operand(d, &s->arguments[1], type);
    operand b = source_operand(d, &s->arguments[2], type);
    if (fused) {
        a = emit_helper(d, TAKE_ONE_OF(s, "lo", "hi") == 1 ? "mul.hi" : "mul.lo", type, a, b);
        b = source_operand(d, &s->arguments[3], type);
    }
    if (!d->carry.is_register) d->carry = new_register(d, 1);
    if (subtracts) b = emit_helper(d, "not", TYPE_B64, b, none);
    const operand carry = reads ? d->carry : constant_operand(d, subtracts);
    const operand next = new_register(d, 1);
    if (sets) emit_into(d, next, "carry out", type, a, b, carry);
    emit_into(d, result_operand(d, &s->arguments[0]), "add with carry", type, a, b, carry);
    if (sets) emit_into(d, d->carry, "mov", TYPE_PRED, next, none, none);
}

/* Only shared addresses differ from generic ones. */
static void decode_convert_address(decoder *d, statement *s) {
    const bool to_space = take_word(s, "to"), shared = take_space(s) == SPACE_SHARED;
    expect_arguments(d, 2, 2);
    operand address = source_operand(d, &s->arguments[1], TYPE_U64);
    if (shared) address = emit_helper(d, "and", TYPE_B64, address, constant_operand(d, UINT32_MAX));
    emit_into(d, result_operand(d, &s->arguments[0]), "or", TYPE_B64, address,
              constant_operand(d, shared && !to_space ? SHARED_WINDOW : 0), none);
}

static operand rank_at(decoder *d, operand address) {
    return emit_helper(d, "rank of address", TYPE_U64, address,
                       special_operand(d, "%cluster_ctarank"));
}

static void decode_get_rank(decoder *d, statement *s) {
    take_word(s, "shared::cluster");
    expect_arguments(d, 2, 2);
    const operand rank = rank_at(d, source_operand(d, &s->arguments[1], TYPE_U64));
    emit_into(d, result_operand(d, &s->arguments[0]), "mov", TYPE_B32, rank, none, none);
}

/* The address if it is in the running block, and else one past the shared window. */
static operand if_in_own_block(decoder *d, operand address) {
    const operand other = emit_helper(d, "xor", TYPE_B64, rank_at(d, address),
                                      special_operand(d, "%cluster_ctarank"));
    return emit_helper(d, "or", TYPE_B64, address,
                       emit_helper(d, "shl", TYPE_B64, other, constant_operand(d, 32)));
}

static void decode_test_space(decoder *d, statement *s) {
    const state_space space = take_space(s);
    if (space == SPACE_CONST || space == SPACE_GENERIC)
        unsupported(d, "its space is not supported");
    expect_arguments(d, 2, 2);
    const uint64_t start = space == SPACE_GLOBAL   ? 0
                           : space == SPACE_SHARED ? SHARED_WINDOW
                           : space == SPACE_LOCAL  ? LOCAL_WINDOW
                                                   : PARAMETER_WINDOW;
    operand address = source_operand(d, &s->arguments[1], TYPE_U64);
    if (space == SPACE_SHARED && !d->blank.cluster_space && d->program->maps_addresses)
        address = if_in_own_block(d, address);
    emit_into(d, result_operand(d, &s->arguments[0]), "setp.lt", TYPE_U64,
              emit_helper(d, "sub", TYPE_U64, address, constant_operand(d, start)),
              constant_operand(d, start ? 1ULL << 32 : SHARED_WINDOW), none);
}

bool decode_arithmetic(decoder *d) {
    static const statement_form forms[] = {
        {"mov", decode_move},
        {"setp", decode_set_predicate},
        {"set", decode_set},
        {"slct", decode_select_by_sign},
        {"add", decode_with_carry},
        {"addc", decode_with_carry},
        {"sub", decode_with_carry},
        {"subc", decode_with_carry},
        {"mad", decode_with_carry},
        {"madc", decode_with_carry},
        {"cvta", decode_convert_address},
        {"isspacep", decode_test_space},
        {"getctarank", decode_get_rank},
    };
    if (!decode_by_name(d, forms, G_N_ELEMENTS(forms))) decode_plain(d, &d->statement);
    return true;
}
