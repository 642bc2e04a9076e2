/* What a column can hold, and what follows from that for the tables that store/rows.h describes. */
#pragma once

#include "store/rows.h"

enum column_form {
    FORM_DATA,          /* anything; it is copied as it is */
    FORM_ID,            /* of a row in some id space */
    FORM_OPTIONAL_ID,   /* likewise, and 0 is stored as NULL */
    FORM_TIME,          /* a moment */
    FORM_RELATIVE_TIME, /* the field is a moment, and the column its distance from another */
    FORM_NUMBER,        /* UNKNOWN is stored as NULL, here and for times and sizes */
    FORM_SIZE,          /* a negative one is read as UNKNOWN */
    FORM_ENUM,          /* from 0 to below a number */
    FORM_OPTIONAL_ENUM, /* likewise, and 0 is stored as NULL */
};

static inline bool column_is_id(enum column_form form) {
    return form == FORM_ID || form == FORM_OPTIONAL_ID;
}

// NOLINTBEGIN(bugprone-macro-parentheses): these are the terms of a sum, and pieces of a string
#define COLUMN_ONE(...) +1
#define COLUMN_COUNT(table) (0 table(COLUMN_ONE, COLUMN_ONE))

/* The columns as SQL, of a table that the query calls `c`. */
#define COLUMN_FIRST_NAME(since, name, ...) #name
#define COLUMN_NEXT_OF_C(since, name, ...) ", c." #name
#define COLUMNS_OF_C(table) "c." table(COLUMN_FIRST_NAME, COLUMN_NEXT_OF_C)
// NOLINTEND(bugprone-macro-parentheses)
