/* The syntax of one statement. */
#include "ptx/decoder.h"

static void split_mnemonic(lexer *lex, statement *s) {
    char *rest = g_string_chunk_insert(lex->strings, s->mnemonic);
    s->name = strsep(&rest, ".");
    while (rest) {
        if (s->word_count + s->type_count == MAX_WORDS) lexer_fail(lex, "too many modifiers");
        const char *word = strsep(&rest, ".");
        const ptx_type type = type_named(word);
        if (type)
            s->types[s->type_count++] = type;
        else
            s->words[s->word_count++] = word;
    }
}

static argument parse_scalar(lexer *lex) {
    const bool negated = accept_token(lex, "!");
    if (!negated && lex->token.kind != TOKEN_WORD)
        return (argument){.kind = ARGUMENT_NUMBER, .number = expect_number(lex)};
    argument a = {.kind = ARGUMENT_NAME, .name = expect_word(lex), .negated = negated};
    a.offset = accept_offset(lex);
    return a;
}

static void add_item(lexer *lex, statement *s, argument *list, argument item) {
    if (s->item_count == MAX_LIST_ITEMS) lexer_fail(lex, "too many operands");
    s->items[s->item_count++] = item;
    list->count++;
}

static argument parse_argument(lexer *lex, statement *s) {
    if (accept_token(lex, "[")) {
        argument a = parse_scalar(lex);
        if (!a.name) a.offset = a.number.bits + accept_offset(lex);
        a.kind = ARGUMENT_ADDRESS;
        /* Textures and tensors have coordinates here; their instructions are not supported. */
        if (next_is(lex, ","))
            while (!next_is(lex, "]") && lex->token.kind != TOKEN_END) lexer_advance(lex);
        expect_token(lex, "]");
        return a;
    }
    argument list = {.kind = ARGUMENT_LIST, .items = s->items + s->item_count};
    const char *close = accept_token(lex, "{") ? "}" : accept_token(lex, "(") ? ")" : NULL;
    if (close) {
        while (!accept_token(lex, close)) {
            if (list.count) expect_token(lex, ",");
            add_item(lex, s, &list, parse_scalar(lex));
        }
    } else {
        const argument first = parse_scalar(lex);
        if (!next_is(lex, "|")) return first;
        add_item(lex, s, &list, first);
    }
    if (accept_token(lex, "|")) add_item(lex, s, &list, parse_scalar(lex));
    return list;
}

void parse_statement(lexer *lex, const char *mnemonic, statement *s) {
    s->mnemonic = mnemonic;
    s->word_count = s->type_count = s->argument_count = s->item_count = 0;
    memset(s->types, 0, sizeof s->types);
    split_mnemonic(lex, s);
    while (!next_is(lex, ";")) {
        if (s->argument_count && !accept_token(lex, ",")) lexer_expected(lex, "',' or ';'");
        if (s->argument_count == MAX_ARGUMENTS) lexer_fail(lex, "too many operands");
        const argument next = parse_argument(lex, s);
        s->arguments[s->argument_count++] = next;
    }
}

static int find_word(const statement *s, const char *word) {
    for (unsigned i = 0; i < s->word_count; i++)
        if (g_str_equal(s->words[i], word)) return (int)i;
    return -1;
}

bool has_word(const statement *s, const char *word) {
    return find_word(s, word) >= 0;
}

bool take_word(statement *s, const char *word) {
    const int at = find_word(s, word);
    if (at < 0) return false;
    s->word_count--;
    memmove(s->words + at, s->words + at + 1, (s->word_count - at) * sizeof *s->words);
    return true;
}

int take_one_of(statement *s, const char *const *words) {
    for (int i = 0; words[i]; i++)
        if (take_word(s, words[i])) return i;
    return -1;
}

state_space take_space(statement *s) {
    for (unsigned i = 0; i < s->word_count; i++) {
        const state_space space = space_named(s->words[i]);
        if (space != SPACE_GENERIC && space != SPACE_REGISTER) {
            take_word(s, s->words[i]);
            return space;
        }
    }
    return SPACE_GENERIC;
}

bool decode_by_name(decoder *d, const statement_form *forms, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (!g_str_equal(forms[i].name, d->statement.name)) continue;
        forms[i].decode(d, &d->statement);
        return true;
    }
    return false;
}
