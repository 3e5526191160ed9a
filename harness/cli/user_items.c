#include "cli/user_items.h"

#include <inttypes.h>
#include <unistd.h>

#include "cli/refuse.h"
#include "cli/values.h"

enum { PAIR_OPS = SB_AFFINE | SB_RECURRENCE };

void require_one_kind(selection *asked, const char *flag) {
    if (!is_single(asked->types) || (asked->out_types[__builtin_ctz(asked->types)] &&
                                     !is_single(asked->out_types[__builtin_ctz(asked->types)])))
        refuse("%s needs exactly one type in --types", flag);
    if (asked->ops & PAIR_OPS && !is_single(asked->ops))
        refuse("with %s, %s cannot be mixed with other operators: its items are pairs", flag,
               name_of(&op_names, asked->ops & PAIR_OPS));
    if (!asked->ops) asked->ops = asked->all && !asked->is_complex ? SB_NARROW_OPS : SB_SUM;
}

void set_count(selection *asked, uint64_t count, const char *source) {
    static const char *earlier_source = "--sizes";
    if (!asked->sizes) {
        asked->sizes = g_array_new(FALSE, FALSE, sizeof count);
        g_array_append_val(asked->sizes, count);
        earlier_source = g_intern_string(source);
    }
    const uint64_t earlier = g_array_index(asked->sizes, uint64_t, asked->sizes->len - 1);
    if (asked->sizes->len > 1 || earlier != count)
        refuse("%s makes %" PRIu64 " items, but %s makes %" PRIu64 "%s", source, count,
               earlier_source, earlier, asked->sizes->len > 1 ? " and more" : "");
}

shared_bytes shared_copy(const void *contents, size_t size) {
    shared_bytes shared;
    g_autoptr(GError) error = NULL;
    if (!share_bytes(contents, size, &shared, &error)) refuse_with(error);
    return shared;
}

number_list *numbers_of(const char *flag, char *const *given) {
    g_autoptr(GError) error = NULL;
    number_list *numbers = numbers_in_flag(flag, given, &error);
    if (!numbers) refuse_with(error);
    return numbers;
}

GBytes *items_of(const number_list *numbers, uint32_t type) {
    g_autoptr(GError) error = NULL;
    GBytes *items = parse_numbers(numbers, type, &error);
    if (!items) refuse_with(error);
    return items;
}

static array_file open_or_refuse(const char *path, array_format format) {
    array_file file;
    g_autoptr(GError) error = NULL;
    if (!open_array_file(path, format, &file, &error)) refuse_with(error);
    return file;
}

/* The bytes themselves, after which the descriptor is closed. */
static GBytes *contents_of(shared_bytes shared) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) whole = map_shared(shared, &error);
    if (!whole) refuse_with(error);
    close(shared.fd);
    return g_bytes_new_from_bytes(whole, shared.offset, shared.size);
}

static number_list *numbers_in_file(const char *path, shared_bytes text, const char *column,
                                    bool pairs) {
    g_autoptr(GError) error = NULL;
    g_autoptr(GBytes) contents = contents_of(text);
    number_list *numbers = numbers_in_text(path, contents, column, pairs, &error);
    if (!numbers) refuse_with(error);
    return numbers;
}

static bool names_a_file(char *const *given) {
    /* Dates and paths may themselves be keys. */
    if (given[1] || (strchr(given[0], ',') && !g_file_test(given[0], G_FILE_TEST_EXISTS)))
        return false;
    return g_regex_match_simple("^-$|/|\\.[a-z]{3,4}$", given[0], G_REGEX_RAW | G_REGEX_CASELESS,
                                0);
}

side_array read_side_array(const char *flag, char *const *given, const char *column) {
    side_array side = {0};
    const bool in_file = names_a_file(given);
    const array_file file =
        in_file ? open_or_refuse(given[0], FORMAT_BY_NAME) : (array_file){.format = FORMAT_TEXT};
    if (file.format == FORMAT_RAW || file.is_complex)
        refuse("%s takes a list, a text file or a .npy file of real numbers, and %s is none", flag,
               given[0]);
    if (file.format == FORMAT_NPY)
        return (side_array){.items = contents_of(file.items),
                            .type = file.type,
                            .rounded = file.rounded,
                            .shape = file.shape,
                            .count = file.items.size / sb_type_of(file.type)->bytes};
    side.numbers =
        in_file ? numbers_in_file(given[0], file.items, column, false) : numbers_of(flag, given);
    side.count = side.numbers->numbers->len;
    return side;
}

void side_array_clear(side_array *self) {
    g_clear_pointer(&self->numbers, number_list_free);
    g_clear_pointer(&self->items, g_bytes_unref);
    g_clear_pointer(&self->shape, g_array_unref);
}

/* The lengths but for those of 1, which change no item's place. */
static GString *long_axes(const GArray *shape) {
    GString *text = g_string_new("");
    for (unsigned i = 0; shape && i < shape->len; i++)
        if (g_array_index(shape, uint64_t, i) != 1)
            g_string_append_printf(text, "%s%" PRIu64, text->len ? "x" : "",
                                   g_array_index(shape, uint64_t, i));
    return text;
}

void require_same_shape(const char *flag, const side_array *side, const GArray *items) {
    g_autoptr(GString) own = long_axes(side->shape), theirs = long_axes(items);
    if (strchr(own->str, 'x') && strchr(theirs->str, 'x') && !g_string_equal(own, theirs))
        refuse("%s has the shape %s, but the items have %s", flag, own->str, theirs->str);
}

typedef struct intake {
    selection *asked;
    const flags *typed;
    uint32_t possible_types;
    side_array factors;
    bool pairs; /* the items and their factors stand side by side */
} intake;

/* Naming a type is asking for its rounding. Otherwise `scan` would deliver less than the file
 * holds, while the other commands only need items to try. */
static void admit_rounding(const selection *asked, const char *source) {
    if (!asked->type_is_from_file && !asked->type_is_from_numbers) return;
    const char *type = name_of(&type_names, asked->types);
    if (asked->base.kind == TASK_SCAN)
        refuse("%s has values that %s does not hold exactly; give --types %s to round them", source,
               type, type);
    warn("the values of %s are rounded to %s", source, type);
}

static GBytes *factors_as_items(const intake *self) {
    const side_array *side = &self->factors;
    const uint32_t type = self->asked->types;
    if (side->numbers) return items_of(side->numbers, type);
    void *factors = g_malloc_n(side->count, sb_type_of(type)->bytes);
    cast change = {self->typed->factors[0], side->type, type, side->rounded};
    g_autoptr(GError) error = NULL;
    if (!cast_scalars(&change, g_bytes_get_data(side->items, NULL), factors, side->count, &error))
        refuse_with(error);
    if (change.rounded) admit_rounding(self->asked, change.source);
    return g_bytes_new_take(factors, side->count * sb_type_of(type)->bytes);
}

/* The reference takes a recurrence as pairs. */
static shared_bytes with_factors(const intake *self, shared_bytes shared, const char *source) {
    const side_array *side = &self->factors;
    const size_t bytes = sb_type_of(self->asked->types)->bytes;
    if (side->count != shared.size / bytes)
        refuse("--factors has %" PRIu64 " factors, but %s has %" PRIu64 " items", side->count,
               source, shared.size / bytes);
    g_autoptr(GBytes) factors = factors_as_items(self);
    g_autoptr(GBytes) items = contents_of(shared);
    g_autoptr(GError) error = NULL;
    shared_bytes pairs;
    char *pair = share_blank(2 * shared.size, &pairs, &error);
    if (!pair) refuse_with(error);
    const char *a = g_bytes_get_data(factors, NULL), *b = g_bytes_get_data(items, NULL);
    for (uint64_t i = 0; i < side->count; i++) {
        memcpy(pair + 2 * i * bytes, a + i * bytes, bytes);
        memcpy(pair + (2 * i + 1) * bytes, b + i * bytes, bytes);
    }
    finish_blank(pair, pairs);
    return pairs;
}

static void take_items(const intake *self, shared_bytes items, const char *source) {
    selection *asked = self->asked;
    const size_t bytes = sb_type_of(asked->types)->bytes;
    if (items.size % bytes)
        refuse("%s is truncated, or not %s: its %" PRIu64 " bytes are not a multiple of %zu",
               source, name_of(&type_names, asked->types), items.size, bytes);
    if (self->pairs && items.size / bytes % 2)
        refuse("%s does not hold whole pairs a,b, which %s needs%s", source,
               name_of(&op_names, asked->ops),
               asked->ops == SB_AFFINE ? "" : " unless --factors gives each a");
    set_count(asked, items.size / bytes >> self->pairs, source);
    asked->base.input = self->typed->factors ? with_factors(self, items, source) : items;
}

static uint32_t type_for_numbers(bool whole, uint32_t possible) {
    static const uint32_t preferred[] = {SB_I64, SB_I32, SB_U64, SB_U32, SB_F64, SB_F32,
                                         SB_I16, SB_U16, SB_I8,  SB_U8,  SB_F16, SB_BF16};
    if (!whole) possible &= SB_F32 | SB_F64 | SB_F16 | SB_BF16;
    for (size_t i = 0; i < G_N_ELEMENTS(preferred); i++)
        if (possible & preferred[i]) return preferred[i];
    return SB_F64;
}

/* Whether --init and --factors, where they are given, are whole numbers. */
static bool rest_is_whole(const intake *self) {
    const side_array *factors = &self->factors;
    g_autoptr(number_list) init = numbers_of("--init", (char *[]){self->typed->init, NULL});
    return all_integers(init) &&
           (factors->numbers ? all_integers(factors->numbers)
                             : !factors->type || !ref_is_float_type(factors->type));
}

static void take_numbers(const intake *self, const number_list *numbers) {
    selection *asked = self->asked;
    const bool whole = all_integers(numbers) && rest_is_whole(self) && !(asked->ops & SB_LOGSUMEXP);
    if (!asked->types) {
        asked->types = type_for_numbers(whole, self->possible_types);
        asked->type_is_from_numbers = true;
    }
    require_one_kind(asked, numbers->source);
    g_autoptr(GBytes) items = items_of(numbers, asked->types);
    take_items(self, shared_copy(g_bytes_get_data(items, NULL), g_bytes_get_size(items)),
               numbers->source);
}

static bool holds_all_of(uint32_t type, uint32_t other) {
    return type == other || sb_widens(other, type) ||
           (ref_is_float_type(type) && sb_type_of(other)->bytes < sb_type_of(type)->bytes);
}

/* As NumPy promotes, but to no narrow type, since those have no recurrence. */
static uint32_t type_for_both(uint32_t items, uint32_t factors) {
    static const uint32_t smallest_first[] = {SB_U32, SB_I32, SB_U64, SB_I64, SB_F32};
    for (size_t i = 0; i < G_N_ELEMENTS(smallest_first); i++)
        if (holds_all_of(smallest_first[i], items) && holds_all_of(smallest_first[i], factors))
            return smallest_first[i];
    return SB_F64;
}

/* The file's own, unless the rest of the problem needs more. */
static uint32_t type_for_file(const intake *self, const array_file *file) {
    uint32_t type = file->type;
    if (self->typed->factors)
        type = type_for_both(file->is_bool ? SB_I8 : type,
                             self->factors.type ? self->factors.type : type);
    const bool whole = rest_is_whole(self) && self->asked->ops != SB_LOGSUMEXP;
    return whole || ref_is_float_type(type) ? type : type_for_numbers(false, self->possible_types);
}

/* As NumPy's dtype argument does, --types may name another type than the file's. */
static void take_type_of(const intake *self, array_file *file) {
    selection *asked = self->asked;
    const char *path = self->typed->input;
    if (file->type == SB_BF16 && asked->types != SB_BF16)
        refuse(
            "%s has items of two opaque bytes; if they are bfloat16, give --types bf16 or bf16:f32",
            path);
    if (!asked->types) {
        asked->types = type_for_file(self, file);
        const bool is_signed = file->is_bool || sb_type_of(asked->types)->kind == SB_KIND_SIGNED;
        if (!ref_is_float_type(asked->types)) asked->numpy_type = is_signed ? SB_I64 : SB_U64;
        asked->type_is_from_file = true;
    }
    require_one_kind(asked, path);
    if (file->is_complex && !(asked->types & (SB_F32 | SB_F64)))
        refuse("%s holds complex numbers, whose parts --types can make only f32 or f64", path);

    cast change = {path, file->type, asked->types, file->rounded};
    g_autoptr(GError) error = NULL;
    if (change.from != change.to && !cast_items(&change, &file->items, &error)) refuse_with(error);
    if (change.rounded)
        admit_rounding(asked, path);
    else if (file->is_long_double && asked->type_is_from_file)
        warn("%s holds long doubles. They are exact in f64, and are scanned in that", path);
}

static void take_shape_of(const intake *self, GArray *shape) {
    selection *asked = self->asked;
    if (self->pairs && shape->len > 1) {
        if (g_array_index(shape, uint64_t, shape->len - 1) != 2)
            refuse("%s: for %s, the last axis must have length 2, for a and b", self->typed->input,
                   name_of(&op_names, asked->ops));
        g_array_set_size(shape, shape->len - 1);
    } else if (self->pairs) {
        g_array_index(shape, uint64_t, 0) /= 2;
    }
    /* As in NumPy, an array is scanned flat unless an axis is asked for. */
    const bool along_axis = self->typed->axis || asked->features & SB_ROWS;
    if (asked->is_complex && !along_axis) {
        g_array_set_size(shape, 1);
        g_array_index(shape, uint64_t, 0) = g_array_index(asked->sizes, uint64_t, 0) / 2;
    }
    if ((along_axis || asked->is_complex) && !self->typed->shape) asked->shape = g_array_ref(shape);
}

static void take_binary(const intake *self, array_file file) {
    selection *asked = self->asked;
    const flags *typed = self->typed;
    g_autoptr(GArray) shape = file.shape;
    if (typed->column) refuse("--column is for a table in text, and %s is binary", typed->input);
    asked->is_complex = file.is_complex;
    const bool goes_beyond = asked->ops & ~SB_SUM || asked->features & KIND_FEATURES & ~SB_ROWS ||
                             typed->init || typed->total || typed->offsets || typed->keys;
    if (file.is_complex && goes_beyond)
        refuse("%s holds complex numbers, which take only a plain sum, flat or along an axis; "
               "save a.real and a.imag to scan them apart",
               typed->input);
    if (file.type) take_type_of(self, &file);
    require_one_kind(asked, "--input with raw binary");
    take_items(self, file.items, typed->input);
    if (shape) take_shape_of(self, shape);
    require_same_shape("--factors", &self->factors, shape);
    if (shape) asked->file_shape = g_array_ref(shape);
}

static void take_file(const intake *self) {
    static const char *const formats[] = {
        [FORMAT_NPY] = "npy", [FORMAT_RAW] = "raw", [FORMAT_TEXT] = "text", NULL};
    const flags *typed = self->typed;
    const array_format format =
        typed->format ? parse_choice("--format", typed->format, formats) : FORMAT_BY_NAME;
    const array_file file = open_or_refuse(typed->input, format);
    if (typed->format || g_str_equal(typed->input, "-")) self->asked->piped_format = file.format;
    if (file.format == FORMAT_TEXT) {
        g_autoptr(number_list) numbers =
            numbers_in_file(typed->input, file.items, typed->column, self->pairs);
        take_numbers(self, numbers);
    } else {
        take_binary(self, file);
    }
}

void take_user_items(selection *asked, const flags *typed, uint32_t possible_types) {
    if (typed->values && typed->input) refuse("give --values or --input, not both");
    if ((typed->format || typed->column) && !typed->input)
        refuse("%s says what --input holds, so it needs that",
               typed->format ? "--format" : "--column");
    if (typed->factors && (asked->ops != SB_RECURRENCE || !(typed->values || typed->input)))
        refuse("--factors is for --ops recurrence, with the items in --input or --values");

    asked->piped_format = FORMAT_TEXT;
    intake self = {asked, typed, possible_types, .pairs = asked->ops & PAIR_OPS && !typed->factors};
    if (typed->factors) self.factors = read_side_array("--factors", typed->factors, NULL);
    g_autoptr(number_list) values = typed->values ? numbers_of("--values", typed->values) : NULL;
    if (values) take_numbers(&self, values);
    if (typed->input) take_file(&self);
    side_array_clear(&self.factors);
}
