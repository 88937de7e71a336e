/* Chooses the endpoint and weight columns of an edge list. */
#include "io/edge_columns.h"

#include "base/ascii.h"
#include "io/csv.h"
#include "io/text.h"

#include <math.h>

/* Column names as fold_name gives them. */
static const char SOURCE_WORDS[] =
    " from source src sender origin tail ego parent fromid sourceid srcid fromnode sourcenode "
    "fromnodeid sourcenodeid startnode startid nodefrom idfrom ";
static const char TARGET_WORDS[] =
    " to target dst dest destination receiver recipient head alter child toid targetid dstid "
    "tonode targetnode tonodeid targetnodeid endnode endid nodeto idto ";
static const char NODE_WORDS[] = " node vertex id nodeid name person personid user userid actor "
                                 "agent contact friend individual protein gene author v n ";
static const char OTHER_NODE_WORDS[] = " a b u i j x y start end col column ";
static const char WEIGHT_WORDS[] = " weight weights edgeweight linkweight ";
static const char WEIGHT_SYNONYMS[] = " w wt value strength count ";
static const char INDEX_WORDS[] = " index idx row rowid edgeid linkid ";
static const char ATTRIBUTE_WORDS[] =
    " t ts time timestamp datetime date year month week day hour step tick round wave period id "
    "index key code layer type kind class group label category ";

typedef struct {
    char text[32];
} Word;

/* Lower case, without punctuation or a unit in brackets. Empty if the name is too long. */
static Word fold_name(const char *name) {
    Word word = {};
    for (size_t length = 0; *name && *name != '(' && *name != '['; name++) {
        if (strchr(" _-.:#", *name)) continue;
        if (length + 1 == sizeof word.text) return (Word){};
        word.text[length++] = ag_ascii_to_lower(*name);
    }
    return word;
}

static bool is_named(const char *name, const char *words) {
    return ag_word_is_in_list(fold_name(name).text, words);
}

/* The part of a name before a final `digit` or `alternative`, or "?" if it has neither. */
static Word get_stem(const char *name, char digit, char alternative) {
    Word word = fold_name(name);
    char *last = word.text + strlen(word.text) - (*word.text != '\0');
    if (*last != digit && *last != alternative) return (Word){"?"};
    *last = '\0';
    return word;
}

static bool is_node_pair(const char *first, const char *second) {
    if (is_named(first, " i ")) return is_named(second, " j ");
    if (is_named(first, " u ")) return is_named(second, " v ");
    if (is_named(first, " a ")) return is_named(second, " b ");
    Word stem = get_stem(first, '1', 'a');
    /* V1 and V2 are R's default names, which say nothing. */
    return strlen(stem.text) > 1 && ag_word_is_in_list(stem.text, NODE_WORDS) &&
           strcmp(stem.text, get_stem(second, '2', 'b').text) == 0;
}

/* Whether a third column continues the series that `first` starts, as in a matrix's a, b, c. */
static bool has_third_name(const char *const *names, size_t count, const char *first) {
    Word stem = get_stem(first, '1', 'a');
    for (size_t i = 0; i < count && *stem.text != '?'; i++)
        if (strcmp(stem.text, get_stem(names[i], '3', 'c').text) == 0) return true;
    return false;
}

bool ag_edge_header_is_node_name(const char *name) {
    Word word = fold_name(name);
    word.text[strcspn(word.text, "0123456789")] = '\0';
    return ag_word_is_in_list(word.text, NODE_WORDS) ||
           ag_word_is_in_list(word.text, OTHER_NODE_WORDS) ||
           ag_word_is_in_list(word.text, SOURCE_WORDS) ||
           ag_word_is_in_list(word.text, TARGET_WORDS) ||
           ag_word_is_in_list(get_stem(name, 'a', 'b').text, NODE_WORDS);
}

/* Counts the columns with one of these names, and sets `index` to the last of them. */
static size_t count_named(const char *const *names, size_t count, const char *words,
                          size_t *index) {
    size_t match_count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!is_named(names[i], words)) continue;
        *index = i;
        match_count++;
    }
    return match_count;
}

static size_t count_pairs(const char *const *names, size_t count, const char *source_words,
                          const char *target_words, ag_edge_columns *columns) {
    size_t source = 0, target = 0;
    size_t pair_count = count_named(names, count, source_words, &source) *
                        count_named(names, count, target_words, &target);
    if (pair_count) columns->source = source;
    if (pair_count) columns->target = target;
    return pair_count;
}

bool ag_edge_header_find_endpoints(const char *const *names, size_t count,
                                   ag_edge_columns *columns) {
    if (count_pairs(names, count, " source ", " target ", columns) == 1) return true;
    size_t pair_count = count_pairs(names, count, SOURCE_WORDS, TARGET_WORDS, columns);
    if (pair_count > 1 && count_pairs(names, count, " from ", " to ", columns) == 1) pair_count = 1;
    for (size_t i = 0; i < count && pair_count < 2; i++) {
        if (!ag_edge_header_is_node_name(names[i])) continue;
        for (size_t j = i + 1; j < count; j++) {
            if (!is_node_pair(names[i], names[j]) || has_third_name(names, count, names[i]))
                continue;
            *columns = (ag_edge_columns){i, j};
            pair_count++;
        }
    }
    return pair_count == 1;
}

size_t ag_edge_header_count_known_names(void *requested_columns, const ag_table_row *row,
                                        bool is_comment) {
    const ag_table_row *requested = requested_columns;
    const char *const *names = row->cells.items;
    size_t requested_count = 0;
    AG_FOR_EACH(name, requested->cells)
        requested_count +=
            !ag_text_is_number(*name) &&
            ag_text_find_name(AG_NAMES(names, row->filled_count), *name, "", nullptr) >= 0;
    if (requested_count >= 2) return requested_count + 2;
    /* A first row such as "node1,node2" may be an edge, and a comment may be prose. */
    ag_edge_columns columns;
    if (is_comment
            ? ag_edge_header_find_endpoints(names, row->filled_count, &columns) &&
                  (columns.source + 1 == columns.target || columns.target + 1 == columns.source)
            : count_pairs(names, row->filled_count, SOURCE_WORDS, TARGET_WORDS, &columns))
        return 2;
    return requested_count;
}

bool ag_edge_header_is_range(const char *const *names, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (ag_text_parse_number(names[i]) != (double)i) return false;
    return true;
}

static ag_status resolve_requested(ag_edge_table table, const ag_table_row *requested,
                                   ag_edge_columns *columns, ag_error *error) {
    size_t indexes[] = {AG_NO_COLUMN, AG_NO_COLUMN, AG_NO_COLUMN};
    for (size_t i = 0; i < requested->cells.count; i++) {
        int index =
            ag_table_find_column(table.names, table.width, requested->cells.items[i], error);
        if (index < 0) return AG_BAD_INPUT;
        if ((size_t)index == indexes[0] || (size_t)index == indexes[1])
            return ag_error_set(error, AG_BAD_INPUT, "column %d is given twice", index + 1);
        indexes[i] = (size_t)index;
    }
    *columns =
        (ag_edge_columns){indexes[0], indexes[1], indexes[2], .undecided_weight = AG_NO_COLUMN};
    return AG_OK;
}

static bool is_index_column(ag_edge_table table, size_t column) {
    return table.names &&
           ((column == 0 && !*table.names[0]) || is_named(table.names[column], INDEX_WORDS));
}

static bool has_meaningful_names(ag_edge_table table) {
    if (!table.names) return false;
    size_t first = !*table.names[0];
    for (size_t i = first; i < table.width; i++)
        if (!ag_text_is_number(table.names[i] +
                               (table.names[i][0] == 'V' || table.names[i][0] == 'X')))
            return true;
    return false;
}

static ag_status choose_endpoints(ag_edge_table table, ag_edge_columns *columns, ag_error *error) {
    if (table.names && ag_edge_header_find_endpoints(table.names, table.width, columns))
        return AG_OK;
    if (!has_meaningful_names(table)) {
        size_t first = table.width > 2 && is_index_column(table, 0);
        const char *next = table.rows.count ? ag_table_row_get(table.rows.items, first + 1) : "";
        bool has_arrow = table.width > 2 && ag_word_is_in_list(next, " -> -- --> <-> ");
        *columns =
            (ag_edge_columns){first, first + 1 + has_arrow, .are_endpoints_positional = true};
        return AG_OK;
    }
    size_t candidates[2] = {}, count = 0;
    for (size_t i = 0; i < table.width; i++) {
        bool is_attribute = is_named(table.names[i], WEIGHT_SYNONYMS) || is_index_column(table, i);
        if (is_named(table.names[i], WEIGHT_WORDS) || (table.width > 2 && is_attribute)) continue;
        if (count < 2) candidates[count] = i;
        count++;
    }
    *columns = (ag_edge_columns){candidates[0], candidates[1]};
    if (count == 2) return AG_OK;
    return ag_error_set(error, AG_BAD_INPUT,
                        "the header does not show which two of its %zu columns are the endpoints; "
                        "name them with --edge-columns SOURCE,TARGET[,WEIGHT]",
                        table.width);
}

static bool is_numeric_column(ag_edge_table table, size_t column) {
    AG_FOR_EACH(row, table.rows) {
        const char *cell = ag_table_row_get(row, column);
        if (ag_text_is_number(cell) || ag_cell_is_dictionary(cell)) return true;
    }
    return false;
}

/* Unix times, or times that count up from zero. */
static bool resembles_times(ag_edge_table table, size_t column) {
    bool is_unix_time = true, is_ascending = table.rows.count > 2;
    double previous = 0;
    AG_FOR_EACH(row, table.rows) {
        double value = ag_text_parse_number(ag_table_row_get(row, column));
        is_unix_time &= value > 5e8;
        is_ascending &= row == table.rows.items ? value == 0 : value >= previous;
        previous = value;
    }
    return is_unix_time || (is_ascending && previous > 1);
}

/* Whether any word of a name, such as "start_time", is an attribute other than a weight. */
static bool names_other_attribute(const char *name) {
    for (; *name; name += *name != '\0') {
        char part[sizeof(Word)];
        size_t length = strcspn(name, " _-.");
        snprintf(part, sizeof part, "%.*s", (int)length, name);
        if (is_named(part, ATTRIBUTE_WORDS)) return true;
        name += length;
    }
    return false;
}

static bool is_endpoint(ag_edge_columns columns, size_t column) {
    return column == columns.source || column == columns.target;
}

static size_t find_named_weight(ag_edge_table table, ag_edge_columns columns) {
    size_t index = AG_NO_COLUMN,
           count = count_named(table.names, table.width, WEIGHT_WORDS, &index);
    for (size_t i = 0, exact_count = count; !exact_count && i < table.width; i++) {
        Word word = fold_name(table.names[i]);
        if (!ag_word_is_in_list(word.text, WEIGHT_SYNONYMS) && strncmp(word.text, "weight", 6) != 0)
            continue;
        index = i;
        count++;
    }
    return count == 1 && !is_endpoint(columns, index) ? index : AG_NO_COLUMN;
}

/* By position, the weight is the only numeric column, and directly follows the endpoints. */
static void choose_weight(ag_edge_table table, ag_edge_columns *columns) {
    bool has_names = has_meaningful_names(table);
    columns->weight = has_names ? find_named_weight(table, *columns) : AG_NO_COLUMN;
    columns->undecided_weight = AG_NO_COLUMN;
    if (columns->weight != AG_NO_COLUMN) return;
    size_t numeric = AG_NO_COLUMN, numeric_count = 0;
    for (size_t i = table.width; i-- > 0;) {
        if (is_endpoint(*columns, i) || is_index_column(table, i) || !is_numeric_column(table, i))
            continue;
        numeric = i;
        numeric_count++;
    }
    if (numeric_count == 1 && numeric == AG_MAX(columns->source, columns->target) + 1 &&
        !(has_names && names_other_attribute(table.names[numeric])) &&
        !resembles_times(table, numeric)) {
        columns->weight = numeric;
        columns->is_zero_ambiguous = has_names;
    } else {
        columns->undecided_weight = numeric;
    }
}

ag_status ag_edge_columns_choose(ag_edge_table table, const ag_table_row *requested,
                                 ag_edge_columns *columns, ag_error *error) {
    if (requested->cells.count) {
        ag_status status = resolve_requested(table, requested, columns, error);
        return AG_WITH_CONTEXT(status, error, "--edge-columns");
    }
    *columns = (ag_edge_columns){};
    AG_TRY(choose_endpoints(table, columns, error));
    choose_weight(table, columns);
    return AG_OK;
}

static const char *get_name(ag_edge_table table, size_t column) {
    return table.names ? table.names[column] : "";
}

ag_status ag_edge_columns_summarise(ag_edge_table table, ag_edge_columns columns,
                                    ag_input_summary *summary, ag_error *error) {
    const size_t used[] = {columns.source, columns.target, columns.weight};
    for (size_t i = 0; i < AG_COUNT(used) && used[i] < table.width; i++)
        AG_TRY(
            ag_table_list_column(&summary->used_columns, get_name(table, used[i]), used[i], error));
    for (size_t i = 0; i < table.width; i++)
        if (!is_endpoint(columns, i) && i != columns.weight)
            AG_TRY(ag_table_list_column(&summary->unused_columns, get_name(table, i), i, error));
    return AG_OK;
}

void ag_edge_columns_explain_undecided(ag_edge_table table, ag_edge_columns columns,
                                       const char *path, ag_error *error) {
    size_t column = columns.undecided_weight;
    if (column == AG_NO_COLUMN) return;
    const char *name = get_name(table, column);
    ag_error_set(error, AG_BAD_INPUT,
                 "%s: the network is weighted, and column %zu%s%.40s%s holds numbers that may or "
                 "may not be weights; give --edge-columns %zu,%zu,%zu to use them, or "
                 "--edge-columns %zu,%zu for weights of 1",
                 path, column + 1, *name ? " (" : "", name, *name ? ")" : "", columns.source + 1,
                 columns.target + 1, column + 1, columns.source + 1, columns.target + 1);
}
