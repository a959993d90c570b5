/* Servers that tests run on the loopback interface. */
#pragma once

#include <gio/gio.h>

/* Returns the port, which the kernel chooses. */
guint16 listen_on_loopback (GSocketListener *listener);

/* Makes the listener this process's only debuginfod server, until stop_debuginfod(). */
void start_debuginfod (GSocketListener *listener, const char *cache_folder);
void stop_debuginfod (void);
/* Answers an HTTP request, which the caller has read, with that file. */
void answer_with_file (GSocketConnection *connection, const char *path);
