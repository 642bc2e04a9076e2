#include "pages/browser.h"

#include "look/widgets.h"
#include "model/format.h"

#define CLPROF_TYPE_ROW_ITEM row_item_get_type()
G_DECLARE_FINAL_TYPE(RowItem, row_item, CLPROF, ROW_ITEM, GObject)

struct _RowItem {
    GObject parent;
    struct report *report; /* keeps `table` and `row` */
    const struct table *table;
    const struct table_row *row;
};

G_DEFINE_FINAL_TYPE(RowItem, row_item, G_TYPE_OBJECT) // NOLINT

static void row_item_finalize(GObject *object) {
    report_unref(CLPROF_ROW_ITEM(object)->report);
    G_OBJECT_CLASS(row_item_parent_class)->finalize(object);
}

static void row_item_class_init(RowItemClass *class) {
    G_OBJECT_CLASS(class)->finalize = row_item_finalize;
}

static void row_item_init(RowItem *item G_GNUC_UNUSED) {
}

enum { MAX_COLUMNS = 64 };

struct browser {
    Document *document;
    struct browser_hooks hooks;
    const struct browser_tab *tab;
    struct report *report;
    const struct table *table;
    uint64_t shown_columns; /* a bit for each */
    char *needle;           /* the filter's text, case-folded */
    bool is_filling;

    GtkWidget *root, *tabs, *filter_entry, *locate_button;
    GtkColumnView *view;
    GtkStack *stack;
    GtkLabel *empty, *notes;
    GListStore *store;
    GtkFilter *filter;
    GtkSelectionModel *selection;
};

static bool is_shown(const struct browser *browser, size_t column) {
    return column < MAX_COLUMNS && browser->shown_columns >> column & 1;
}

static bool has_bar(const struct column *column) {
    return column->type == COLUMN_BAR || (column->type == COLUMN_FRACTION && column->key &&
                                          g_str_has_suffix(column->key, "share"));
}

static size_t column_of(void *object) {
    return GPOINTER_TO_SIZE(g_object_get_data(object, "column"));
}

static void set_up_cell(GtkListItemFactory *factory, GtkListItem *cell, struct browser *browser) {
    const struct column *column = &browser->table->columns[column_of(factory)];
    GtkWidget *box = gtk_box_new(GTK_ORIENTATION_HORIZONTAL, 8), *label = text_label("", NULL);
    gtk_label_set_max_width_chars(GTK_LABEL(label), 44);
    if (column_is_text(column)) {
        gtk_widget_set_has_tooltip(label, true);
    } else {
        gtk_label_set_xalign(GTK_LABEL(label), 1);
        gtk_label_set_ellipsize(GTK_LABEL(label), PANGO_ELLIPSIZE_NONE);
        gtk_widget_add_css_class(label, "numeric");
    }
    gtk_widget_set_hexpand(label, true);
    gtk_widget_set_visible(label, column->type != COLUMN_BAR);
    gtk_box_append(GTK_BOX(box), label);
    if (has_bar(column))
        gtk_box_append(GTK_BOX(box), bar_new(column->type == COLUMN_BAR ? 240 : 56, 8));
    gtk_list_item_set_child(cell, box);
}

static void bind_cell(GtkListItemFactory *factory, GtkListItem *cell, struct browser *browser) {
    const RowItem *item = gtk_list_item_get_item(cell);
    const struct column *column = &item->table->columns[column_of(factory)];
    const struct datum *datum = &item->row->data[column_of(factory)];
    GtkWidget *label = gtk_widget_get_first_child(gtk_list_item_get_child(cell));
    g_autofree char *text = format_datum(column, datum);
    gtk_label_set_text(GTK_LABEL(label), text);
    gtk_widget_set_tooltip_text(label, strlen(text) > 24 ? text : NULL);
    if (has_bar(column))
        bar_set(gtk_widget_get_next_sibling(label),
                &(struct bar_part){
                    datum->is_known ? datum->real : 0,
                    browser->hooks.bar_color
                        ? browser->hooks.bar_color(browser->hooks.context, item->table, item->row)
                        : PALETTE_COLOR(device)},
                1);
}

/* Figures sort largest first, since that is what one looks for. */
static int compare_rows(const void *left, const void *right, void *context) {
    const RowItem *a = left, *b = right;
    size_t index = GPOINTER_TO_SIZE(context);
    const struct column *column = &a->table->columns[index];
    int order = datum_compare(column, &a->row->data[index], &b->row->data[index]);
    bool rises =
        column_is_text(column) || column->type == COLUMN_TIME || column->type == COLUMN_NUMBER;
    return gtk_ordering_from_cmpfunc(rises ? order : -order);
}

static void add_column(struct browser *browser, size_t index) {
    const struct column *column = &browser->table->columns[index];
    GtkListItemFactory *factory = gtk_signal_list_item_factory_new();
    g_object_set_data(G_OBJECT(factory), "column", GSIZE_TO_POINTER(index));
    g_signal_connect(factory, "setup", G_CALLBACK(set_up_cell), browser);
    g_signal_connect(factory, "bind", G_CALLBACK(bind_cell), browser);
    g_autoptr(GtkColumnViewColumn) view_column = gtk_column_view_column_new(column->title, factory);
    g_autoptr(GtkCustomSorter) sorter =
        gtk_custom_sorter_new(compare_rows, GSIZE_TO_POINTER(index), NULL);
    gtk_column_view_column_set_sorter(view_column, GTK_SORTER(sorter));
    gtk_column_view_column_set_resizable(view_column, true);
    gtk_column_view_column_set_expand(view_column, true);
    gtk_column_view_append_column(browser->view, view_column);
    /* GTK has no property that aligns a title with its figures. */
    GtkWidget *title =
        gtk_widget_get_last_child(gtk_widget_get_first_child(GTK_WIDGET(browser->view)));
    if (title && gtk_widget_get_first_child(title) && !column_is_text(column))
        gtk_widget_set_halign(gtk_widget_get_first_child(title),
                              has_bar(column) ? GTK_ALIGN_CENTER : GTK_ALIGN_END);
}

static bool is_same_in_all_rows(const struct table *table, size_t column) {
    for (size_t i = 1; i < table->rows.count; i++)
        if (datum_compare(&table->columns[column], &table->rows.items[0].data[column],
                          &table->rows.items[i].data[column]) != 0)
            return false;
    return true;
}

static uint64_t choose_columns(const struct table *table) {
    uint64_t shown = 0;
    for (size_t i = 0; i < MIN(table->column_count, MAX_COLUMNS); i++) {
        const struct column *column = &table->columns[i];
        if (column->title && column->type != COLUMN_PARAGRAPH && !table_column_is_empty(table, i) &&
            !(column->is_context && is_same_in_all_rows(table, i)))
            shown |= UINT64_C(1) << i;
    }
    return shown;
}

static void replace_columns(struct browser *browser) {
    GListModel *columns = gtk_column_view_get_columns(browser->view);
    gtk_column_view_sort_by_column(browser->view, NULL, GTK_SORT_ASCENDING);
    for (void *column; (column = g_list_model_get_item(columns, 0)); g_object_unref(column))
        gtk_column_view_remove_column(browser->view, column);
    for (size_t i = 0; i < browser->table->column_count; i++)
        if (is_shown(browser, i))
            add_column(browser, i);
}

static guint first_selected(const struct browser *browser) {
    g_autoptr(GtkBitset) selected = gtk_selection_model_get_selection(browser->selection);
    return gtk_bitset_get_minimum(selected);
}

static bool leads_somewhere(const RowItem *item) {
    return item &&
           (item->row->place.command_id || item->row->place.call_id || item->row->place.has_time);
}

static void on_selection(struct browser *browser) {
    if (browser->is_filling || !browser->table)
        return;
    guint count = g_list_model_get_n_items(G_LIST_MODEL(browser->selection));
    const char *empty = section_find(browser->tab->section)->empty;
    gtk_label_set_text(browser->empty, browser->table->rows.count ? "No row matches the filter."
                                       : empty                    ? empty
                                                                  : "There is nothing to list.");
    gtk_stack_set_visible_child_name(browser->stack, count ? "table" : "empty");
    g_autoptr(RowItem) item =
        g_list_model_get_item(G_LIST_MODEL(browser->selection), first_selected(browser));
    gtk_widget_set_sensitive(browser->locate_button, leads_somewhere(item));
    if (browser->hooks.select)
        browser->hooks.select(browser->hooks.context, browser->table, item ? item->row : NULL);
}

/* Ends a change of the rows, with one selected if there is any. */
static void settle(struct browser *browser, guint position) {
    guint count = g_list_model_get_n_items(G_LIST_MODEL(browser->selection));
    if (count && first_selected(browser) >= count)
        gtk_selection_model_select_item(browser->selection, position < count ? position : 0, true);
    browser->is_filling = false;
    on_selection(browser);
}

static void show_notes(struct browser *browser) {
    g_autoptr(GString) notes = g_string_new(NULL);
    for (size_t i = 0; i < browser->table->notes.count; i++) {
        g_autofree char *note = format_line(browser->table->notes.items[i]);
        g_string_append_printf(notes, "%s%s", i ? " " : "", note);
    }
    gtk_label_set_text(browser->notes, notes->str);
    gtk_widget_set_visible(GTK_WIDGET(browser->notes), notes->len > 0);
}

void browser_focus_table(void *context) {
    struct browser *browser = context;
    if (!gtk_widget_child_focus(GTK_WIDGET(browser->stack), GTK_DIR_TAB_FORWARD))
        gtk_widget_child_focus(browser->root, GTK_DIR_TAB_FORWARD);
}

static void fill(struct browser *browser) {
    const struct table *table = report_table(browser->report, browser->tab->section);
    bool is_same = browser->table && browser->table->columns == table->columns;
    guint position = is_same ? first_selected(browser) : 0;
    uint64_t shown = choose_columns(table);
    browser->is_filling = true;
    g_list_store_remove_all(browser->store);
    browser->table = table;
    if (!is_same || shown != browser->shown_columns) {
        browser->shown_columns = shown;
        replace_columns(browser);
    }
    g_autoptr(GPtrArray) items = g_ptr_array_new_with_free_func(g_object_unref);
    for (size_t i = 0; i < table->rows.count; i++) {
        RowItem *item = g_object_new(CLPROF_TYPE_ROW_ITEM, NULL);
        item->report = report_ref(browser->report);
        item->table = table;
        item->row = &table->rows.items[i];
        g_ptr_array_add(items, item);
    }
    g_list_store_splice(browser->store, 0, 0, items->pdata, items->len);
    widget_set_accessible_name(browser->view, table->title);
    show_notes(browser);
    settle(browser, position);
}

void browser_show(struct browser *browser, struct report *report) {
    /* A section that the report leaves out when it is empty loses its tab likewise. */
    for (GtkWidget *button = gtk_widget_get_first_child(browser->tabs); button;
         button = gtk_widget_get_next_sibling(button)) {
        const struct browser_tab *tab = g_object_get_data(G_OBJECT(button), "tab");
        gtk_widget_set_visible(button, tab == browser->tab || section_find(tab->section)->empty ||
                                           report_table(report, tab->section)->rows.count);
    }
    struct report *old = browser->report;
    browser->report = report_ref(report);
    fill(browser);
    report_unref(old);
}

static gboolean matches(void *object, void *context) {
    const struct browser *browser = context;
    const RowItem *item = object;
    bool is_found = !browser->needle || !browser->needle[0];
    for (size_t i = 0; !is_found && i < item->table->column_count; i++) {
        const struct column *column = &item->table->columns[i];
        if (!column_is_text(column) || !column->title || !item->row->data[i].is_known)
            continue;
        g_autofree char *text = format_datum(column, &item->row->data[i]);
        g_autofree char *folded = g_utf8_casefold(text, -1);
        is_found = strstr(folded, browser->needle) != NULL;
    }
    return is_found;
}

static void on_filter(struct browser *browser) {
    g_free(browser->needle);
    browser->needle =
        g_utf8_casefold(gtk_editable_get_text(GTK_EDITABLE(browser->filter_entry)), -1);
    browser->is_filling = true;
    gtk_filter_changed(browser->filter, GTK_FILTER_CHANGE_DIFFERENT);
    settle(browser, 0);
}

static void on_stop_filter(struct browser *browser) {
    gtk_editable_set_text(GTK_EDITABLE(browser->filter_entry), "");
    browser_focus_table(browser);
}

void browser_focus_filter(void *browser) {
    gtk_widget_grab_focus(((struct browser *)browser)->filter_entry);
}

static void on_activate(struct browser *browser, guint position) {
    g_autoptr(RowItem) item = g_list_model_get_item(G_LIST_MODEL(browser->selection), position);
    if (leads_somewhere(item))
        document_go_to(browser->document, item->row->place);
}

void browser_locate(struct browser *browser) {
    on_activate(browser, first_selected(browser));
}

/* The titles if `row` is NULL. A cell holds no tab or newline: format_datum has escaped them. */
static void append_line(const struct browser *browser, const struct table_row *row, GString *text) {
    for (size_t i = 0, cells = 0; i < browser->table->column_count; i++) {
        const struct column *column = &browser->table->columns[i];
        if (!is_shown(browser, i) || column->type == COLUMN_BAR)
            continue;
        g_autofree char *cell = row ? format_datum(column, &row->data[i]) : g_strdup(column->title);
        g_string_append_printf(text, "%s%s", cells++ ? "\t" : "", cell);
    }
    g_string_append_c(text, '\n');
}

static void copy(struct browser *browser, bool only_selected) {
    if (!browser->table)
        return;
    g_autoptr(GString) text = g_string_new(NULL);
    append_line(browser, NULL, text);
    for (guint i = 0; i < g_list_model_get_n_items(G_LIST_MODEL(browser->selection)); i++) {
        g_autoptr(RowItem) item = g_list_model_get_item(G_LIST_MODEL(browser->selection), i);
        if (!only_selected || gtk_selection_model_is_selected(browser->selection, i))
            append_line(browser, item->row, text);
    }
    gdk_clipboard_set_text(gtk_widget_get_clipboard(browser->root), text->str);
    gtk_widget_activate_action(browser->root, "win.toast", "s",
                               only_selected ? "Rows copied" : "Table copied");
}

static void on_copy_all(struct browser *browser) {
    copy(browser, false);
}

/* A column's title cannot take the keyboard in GTK 4.8, so < and > move the sort along them. */
static void move_sort(struct browser *browser, int step) {
    GListModel *columns = gtk_column_view_get_columns(browser->view);
    int count = (int)g_list_model_get_n_items(columns);
    int last = GPOINTER_TO_INT(g_object_get_data(G_OBJECT(browser->view), "sorted-by"));
    int next = count ? ((last ? last - 1 + step : MIN(step, 0)) % count + count) % count : 0;
    g_autoptr(GtkColumnViewColumn) column = g_list_model_get_item(columns, (guint)next);
    g_object_set_data(G_OBJECT(browser->view), "sorted-by", GINT_TO_POINTER(next + 1));
    gtk_column_view_sort_by_column(browser->view, column, GTK_SORT_ASCENDING);
}

static gboolean on_key(struct browser *browser, guint key, guint code G_GNUC_UNUSED,
                       GdkModifierType state) {
    if (gdk_keyval_to_lower(key) == GDK_KEY_c && state & GDK_CONTROL_MASK)
        copy(browser, true);
    else if (key == GDK_KEY_less || key == GDK_KEY_greater)
        move_sort(browser, key == GDK_KEY_less ? -1 : 1);
    else
        return false;
    return true;
}

static void on_tab(GtkToggleButton *button, struct browser *browser) {
    if (!gtk_toggle_button_get_active(button))
        return;
    browser->tab = g_object_get_data(G_OBJECT(button), "tab");
    if (browser->report)
        fill(browser);
}

static void add_tabs(struct browser *browser) {
    GtkToggleButton *first = NULL;
    for (const struct browser_tab *tab = browser->tab; tab->section; tab++) {
        GtkToggleButton *button =
            g_object_new(GTK_TYPE_TOGGLE_BUTTON, "label", tab->title, "active", !first, "group",
                         first, "has-frame", false, NULL);
        g_object_set_data(G_OBJECT(button), "tab", (void *)tab);
        g_signal_connect(button, "toggled", G_CALLBACK(on_tab), browser);
        gtk_box_append(GTK_BOX(browser->tabs), GTK_WIDGET(button));
        first = first ? first : button;
    }
}

static void on_destroy(struct browser *browser) {
    browser->is_filling = true;
}

static void free_browser(void *data) {
    struct browser *browser = data;
    g_signal_handlers_disconnect_by_data(browser->selection, browser);
    g_object_unref(browser->selection);
    report_unref(browser->report);
    g_free(browser->needle);
    g_free(browser);
}

static void make_model(struct browser *browser) {
    browser->store = g_list_store_new(CLPROF_TYPE_ROW_ITEM);
    browser->filter = GTK_FILTER(gtk_custom_filter_new(matches, browser, NULL));
    GtkFilterListModel *filtered =
        gtk_filter_list_model_new(G_LIST_MODEL(browser->store), browser->filter);
    GtkSortListModel *sorted = gtk_sort_list_model_new(
        G_LIST_MODEL(filtered), g_object_ref(gtk_column_view_get_sorter(browser->view)));
    browser->selection = GTK_SELECTION_MODEL(gtk_multi_selection_new(G_LIST_MODEL(sorted)));
    gtk_column_view_set_model(browser->view, browser->selection);
    g_signal_connect_swapped(browser->selection, "selection-changed", G_CALLBACK(on_selection),
                             browser);
}

struct browser *browser_new(Document *document, const struct browser_tab *tabs,
                            struct browser_hooks hooks) {
    g_autoptr(GtkBuilder) builder = gtk_builder_new_from_resource(RESOURCE("browser.ui"));
    struct browser *browser = g_new(struct browser, 1);
    *browser = (struct browser){.document = document,
                                .hooks = hooks,
                                .tab = tabs,
                                .root = built_root(builder),
                                .tabs = built(builder, "tabs"),
                                .filter_entry = built(builder, "filter"),
                                .locate_button = built(builder, "locate"),
                                .view = built(builder, "view"),
                                .stack = built(builder, "stack"),
                                .empty = built(builder, "empty"),
                                .notes = built(builder, "notes")};
    g_object_set_data_full(G_OBJECT(browser->root), "browser", browser, free_browser);
    make_model(browser);
    add_tabs(browser);
    g_signal_connect_swapped(browser->root, "unrealize", G_CALLBACK(on_destroy), browser);
    g_signal_connect_swapped(browser->view, "activate", G_CALLBACK(on_activate), browser);
    g_signal_connect_swapped(browser->locate_button, "clicked", G_CALLBACK(browser_locate),
                             browser);
    g_signal_connect_swapped(built(builder, "copy"), "clicked", G_CALLBACK(on_copy_all), browser);
    g_signal_connect_swapped(built(builder, "keys"), "key-pressed", G_CALLBACK(on_key), browser);
    g_object_connect(browser->filter_entry, "swapped-signal::changed", on_filter, browser,
                     "swapped-signal::activate", browser_focus_table, browser,
                     "swapped-signal::stop-search", on_stop_filter, browser, NULL);
    return browser;
}

GtkWidget *browser_widget(struct browser *browser) {
    return browser->root;
}
