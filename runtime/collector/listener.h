/* The sockets that processes connect to, and the exchange that gives each one its channel.
 * Anyone can connect, so only a process that knows the token gets an answer. */
#pragma once

#include "collector/processes.h"

typedef struct WickListener WickListener;

/* On failure sets `*error` to -errno and returns NULL. */
WickListener *wick_listener_new (WickRun *run, WickProcesses *processes, int wake_page_fd,
                                 int *error);
void wick_listener_free (WickListener *listener);
const WickCollectorAddress *wick_listener_get_address (const WickListener *listener);

/* Readable when wick_listener_serve has something to do. */
int wick_listener_get_fd (const WickListener *listener);
void wick_listener_serve (WickListener *listener);
