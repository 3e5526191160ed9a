/* The user's own problem: a shape and an axis, segment offsets or keys, an initial value. */
#include <inttypes.h>

#include "cli/refuse.h"
#include "cli/result_type.h"
#include "cli/user_items.h"
#include "cli/values.h"

static void take_shape(selection *asked, const flags *typed) {
    const gint64 axes = asked->shape->len;
    g_autofree char *axis_text = g_strstrip(g_strdup(typed->axis ? typed->axis : "-1"));
    gint64 axis = 0;
    if (!g_ascii_string_to_signed(axis_text, 10, -axes, axes - 1, &axis, NULL))
        refuse("--axis '%s' is not an axis of that shape; valid: 0 to %d", axis_text,
               (int)axes - 1);
    asked->axis = (axis + axes) % axes;

    /* The two parts of a complex number are summed side by side. */
    uint64_t count = 1 + asked->is_complex, stride = count;
    for (unsigned i = 0; i < asked->shape->len; i++) {
        const uint64_t length = g_array_index(asked->shape, uint64_t, i);
        count *= length;
        if (i > asked->axis) stride *= length;
    }
    asked->features |= SB_ROWS;
    asked->base.problem.row_length = count ? g_array_index(asked->shape, uint64_t, asked->axis) : 1;
    asked->base.problem.row_stride = count ? stride : 1;
    set_count(asked, count, "--shape");
}

static void take_offsets(selection *asked, const flags *typed) {
    g_auto(GStrv) entries = split_entries("--offsets", typed->offsets);
    const unsigned length = g_strv_length(entries);
    uint64_t *offsets = g_new0(uint64_t, length);
    for (unsigned i = 0; i < length; i++) {
        offsets[i] = parse_count("--offsets", entries[i]);
        if (i == 0 && offsets[0] != 0) refuse("--offsets must start at 0, not %s", entries[0]);
        if (i > 0 && offsets[i] < offsets[i - 1])
            refuse("--offsets must not decrease, but %s follows %s", entries[i], entries[i - 1]);
    }
    asked->features |= SB_SEGMENTS;
    asked->base.offsets = shared_copy(offsets, length * sizeof *offsets);
    set_count(asked, offsets[length - 1], "the last of --offsets");
    g_free(offsets);
}

static bool same_written_keys(const char *a, const char *b) {
    const bool same = same_entry(a, b);
    if (same && may_differ_as_labels(a, b))
        refuse("--keys has '%.80s' and then '%.80s', which are one number but may be two keys; "
               "write them alike, or start each with a letter",
               a, b);
    return same;
}

static bool same_keys(const side_array *keys, uint64_t a, uint64_t b) {
    if (keys->numbers)
        return same_written_keys(keys->numbers->numbers->pdata[a],
                                 keys->numbers->numbers->pdata[b]);
    const void *items = g_bytes_get_data(keys->items, NULL);
    if (!ref_is_float_type(keys->type))
        return ref_integer_at(keys->type, items, a) == ref_integer_at(keys->type, items, b);
    return ref_float_at(keys->type, items, a) == ref_float_at(keys->type, items, b);
}

/* Only the runs matter, so they travel as offsets, and the worker makes keys for them. */
static void take_keys(selection *asked, const flags *typed) {
    g_auto(side_array) keys = read_side_array("--keys", typed->keys, typed->key_column);
    const uint64_t items =
        asked->base.input.fd ? g_array_index(asked->sizes, uint64_t, 0) : keys.count;
    if (keys.count != items)
        refuse("--keys has %" PRIu64 " keys, but there are %" PRIu64
               " values; each value needs one%s",
               keys.count, items,
               keys.count + 1 == items && keys.numbers && keys.numbers->lines->len
                   ? ". A word in a file's first line is its title, so words need one above them"
                   : "");
    if (keys.rounded)
        refuse("--keys holds long doubles that f64 may not tell apart; save them as integers");
    require_same_shape("--keys", &keys, asked->file_shape);
    g_autoptr(GArray) offsets = g_array_new(FALSE, FALSE, sizeof(uint64_t));
    for (uint64_t i = 0; i <= keys.count; i++)
        if (i == 0 || i == keys.count || !same_keys(&keys, i - 1, i))
            g_array_append_val(offsets, i);
    asked->features |= SB_KEYS;
    asked->base.offsets = shared_copy(offsets->data, offsets->len * sizeof(uint64_t));
    set_count(asked, keys.count, "--keys");
}

static void take_init(selection *asked, const flags *typed) {
    require_one_kind(asked, "--init");
    g_autoptr(number_list) numbers = numbers_of("--init", (char *[]){typed->init, NULL});
    const uint32_t named = asked->out_types[__builtin_ctz(asked->types)];
    const sb_call kind = {.type = named ? named : asked->types, .op = asked->ops};
    g_autoptr(GBytes) item = items_of(numbers, kind.type);
    if (g_bytes_get_size(item) != sb_item_bytes(&kind))
        refuse("--init '%s' must be %s", typed->init,
               kind.op == SB_AFFINE ? "a pair a,b" : "one number");
    memcpy(&asked->base.init, g_bytes_get_data(item, NULL), g_bytes_get_size(item));
    asked->base.has_init = true;
}

void take_problem(selection *asked, const flags *typed, uint32_t possible_types) {
    take_user_items(asked, typed, possible_types);
    if (typed->shape) asked->shape = parse_shape(typed->shape);
    if (asked->shape)
        take_shape(asked, typed);
    else if (typed->axis)
        refuse("--axis needs --shape, or a .npy file in --input");
    if (typed->offsets) take_offsets(asked, typed);
    if (typed->key_column && !typed->keys) refuse("--key-column needs --keys FILE");
    if (typed->keys) take_keys(asked, typed);
    if (typed->init) asked->features |= SB_INIT;
    if (typed->total) asked->features |= SB_TOTAL;

    const uint32_t kinds = asked->features & KIND_FEATURES;
    if (kinds && !is_single(kinds))
        refuse("the features %s do not go together: a call has at most one of total, rows, "
               "segments and keys (--all tries each in turn)",
               join_names(&feature_names, kinds));
    if (asked->features & SB_WIDEN && (asked->base.input.fd || typed->init))
        refuse("with your own values, name the wider type in --types, as in u8:u32");
}

void finish_problem(selection *asked, const flags *typed, const catalog *found) {
    const bool type_is_open = asked->type_is_from_file || asked->type_is_from_numbers;
    offer_file_type(found, asked);
    if (type_is_open) choose_result_type(asked, found);
    if (typed->init) take_init(asked, typed);
    if (type_is_open) refuse_wrapping(asked, found, typed->input ? typed->input : "--values");
}
