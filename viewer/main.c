#include "application.h"

#include <stdlib.h>

int main(int argc, char **argv) {
    if (argc > 2 || (argc == 2 && argv[1][0] == '-')) {
        g_printerr("Usage: clprof-viewer [TRACE]\n'clprof view --help' says more.\n");
        return 2;
    }
    if (!gtk_init_check()) {
        g_printerr("clprof: cannot open a display. Copy the trace to a desktop, or use 'clprof "
                   "report' or 'clprof export'.\n");
        return EXIT_FAILURE;
    }
    g_autoptr(GtkApplication) application = application_new(argv[1]);
    return g_application_run(G_APPLICATION(application), 1, argv);
}
