/* Converts one CSV cell to and from text. */
#include "io/csv.h"

#include "base/memory.h"
#include "io/text.h"

/* Skips apostrophes, so that text that already starts with one also survives a round trip. */
static bool looks_like_formula(const char *text) {
    text += strspn(text, "'");
    return *text && strchr("=+-@\t\r", *text);
}

bool ag_csv_is_missing_marker(const char *text) {
    return (*text == 'N' || *text == 'n' || *text == '<' || *text == '\\') &&
           ag_word_is_in_list(text, " NA N/A n/a NaN nan NULL null None <NA> \\N ");
}

void ag_csv_write_text(FILE *stream, const char *text) {
    bool needs_quotes = strpbrk(text, ",;|#\"\t\r\n") || (*text && strchr(" %/(", *text)) ||
                        (*text && text[strlen(text) - 1] == ' ');
    if (needs_quotes) putc('"', stream);
    if (looks_like_formula(text)) putc('\'', stream);
    for (; *text; text++) {
        if (*text == '"') putc_unlocked('"', stream);
        putc_unlocked(*text, stream);
    }
    if (needs_quotes) putc('"', stream);
}

void ag_write_number(FILE *stream, const char *prefix, const ag_field *field, const void *value) {
    char buffer[AG_VALUE_TEXT];
    fputs(prefix, stream);
    fputs(ag_value_format(field, value, buffer), stream);
}

const char *ag_csv_unescape_formula(const char *text) {
    return text + (*text == '\'' && looks_like_formula(text));
}

/* "1,500" is 1.5 in some locales and 1500 in others. */
static bool may_group_thousands(const char *text, const char *separator) {
    text += strspn(text, "+-");
    return *text != '0' && separator > text && separator - text <= 3 && strlen(separator) == 4 &&
           strspn(separator + 1, "0123456789") == 3;
}

static ag_status reject_ambiguous_mark(const char *text, bool is_comma, ag_error *error) {
    return ag_error_set(error, AG_BAD_INPUT,
                        "the %s in '%s' could mark decimals or thousands; write it with no "
                        "thousands separator, or with another number of decimals",
                        is_comma ? "comma" : "point", text);
}

ag_status ag_number_notation_validate(const struct ag_number_notation *notation, char separator,
                                      size_t *line, ag_error *error) {
    for (int is_comma = 0; is_comma < 2; is_comma++) {
        /* Locales that separate cells with semicolons use decimal commas and thousands points. */
        bool is_usual_mark = is_comma || separator != ';';
        if (!notation->first_ambiguous[is_comma].line ||
            (!notation->is_decimal_mark[!is_comma] &&
             (is_usual_mark || notation->is_decimal_mark[is_comma])))
            continue;
        *line = notation->first_ambiguous[is_comma].line;
        return reject_ambiguous_mark(notation->first_ambiguous[is_comma].text, is_comma, error);
    }
    return AG_OK;
}

static void record_mark(const ag_csv_row *row, const char *text, bool is_comma, bool is_ambiguous) {
    if (!row->notation) return;
    row->notation->is_decimal_mark[is_comma] |= !is_ambiguous;
    auto first = &row->notation->first_ambiguous[is_comma];
    if (!is_ambiguous || first->line) return;
    first->line = row->line;
    snprintf(first->text, sizeof first->text, "%s", text);
}

static ag_status parse_number(const ag_csv_row *row, const char *text, const ag_field *field,
                              void *value, ag_error *error) {
    char normalised[128];
    const char *mark = row->separator == ',' ? nullptr : strpbrk(text, ",.");
    if (!mark || strlen(text) >= sizeof normalised || strpbrk(mark + 1, ",."))
        return ag_value_parse(field, text, value, error);
    bool is_comma = *mark == ',', is_ambiguous = may_group_thousands(text, mark);
    bool is_float = ag_field_is_floating_point(field);
    if (is_ambiguous && (is_comma ? !(is_float && row->separator == ';')
                                  : !is_float && !field->decimals && row->separator == ';'))
        return reject_ambiguous_mark(text, is_comma, error);
    memcpy(normalised, text, strlen(text) + 1);
    normalised[mark - text] = '.';
    AG_TRY(ag_value_parse(field, normalised, value, error));
    record_mark(row, text, is_comma, is_ambiguous);
    return AG_OK;
}

/* Whether the text is digits with more marks than a number may have, as in "1,250.5" or "1 250". */
static bool has_separated_digits(const char *text, char separator) {
    text += strspn(text, "+-");
    const char *mark = text + strspn(text, "0123456789");
    if (mark == text || !*mark || text[strspn(text, "0123456789,. '")]) return false;
    return strchr(separator == ',' ? ", '" : " '", *mark) || strpbrk(mark + 1, ",. '");
}

/* Retries a number or a choice without no-break spaces, decomposed accents or case. */
static ag_status parse_normalised(const ag_csv_row *row, const char *text, const ag_field *field,
                                  void *value, ag_error *error) {
    AG_AUTO_FREE char *normalised = ag_text_normalise(text);
    if (!normalised) return ag_set_out_of_memory(error);
    if (!field->choices && has_separated_digits(normalised, row->separator))
        return ag_error_set(
            error, AG_BAD_INPUT,
            "'%.80s' is not a number; write it with a decimal point and no thousands separator",
            text);
    if (!field->choices) return parse_number(row, normalised, field, value, error);
    const char *const *choice = field->choices;
    while (*choice && !ag_texts_match(*choice, normalised)) choice++;
    return ag_value_parse(field, *choice ? *choice : normalised, value, error);
}

static ag_status parse_cell(const ag_csv_row *row, const char *text, const ag_field *field,
                            void *value, ag_error *error) {
    if (field->type == AG_TEXT)
        return ag_value_parse(field,
                              *text || !field->blank ? ag_csv_unescape_formula(text) : field->blank,
                              value, error);
    ag_status status = field->choices
                           ? ag_value_parse(field, ag_csv_unescape_formula(text), value, error)
                           : parse_number(row, text, field, value, error);
    if (status == AG_OK) return AG_OK;
    if (field->blank && ag_csv_is_blank(text))
        return ag_value_parse(field, field->blank, value, error);
    return parse_normalised(row, ag_csv_unescape_formula(text), field, value, error);
}

ag_status ag_csv_value(const ag_csv_row *row, size_t column, const ag_field *field, void *value,
                       ag_error *error) {
    ag_status status = parse_cell(row, row->cells[column], field, value, error);
    return AG_WITH_CONTEXT(status, error, "column %zu (%s)", column + 1, row->names[column]);
}
