/* Stands in for a file manager: a small window from which the file in argv[1] can be dragged. */
#include <gtk/gtk.h>

int main(int argc, char **argv) {
    if (argc != 2)
        return 2;
    gtk_init();
    g_autoptr(GFile) file = g_file_new_for_path(argv[1]);
    g_autoptr(GdkContentProvider) content = gdk_content_provider_new_typed(G_TYPE_FILE, file);
    GtkDragSource *source = gtk_drag_source_new();
    gtk_drag_source_set_content(source, content);
    GtkWidget *label = gtk_label_new("File");
    gtk_widget_add_controller(label, GTK_EVENT_CONTROLLER(source));
    gtk_window_present(g_object_new(GTK_TYPE_WINDOW, "title", "drag source", "decorated", false,
                                    "default-width", 200, "default-height", 200, "child", label,
                                    NULL));
    for (;;)
        g_main_context_iteration(NULL, true);
}
