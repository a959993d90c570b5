/* A collector for a hostile client to talk to. */
#pragma once

#include "core/formats/load.h"
#include "runtime/hostile-client.h"

typedef struct
{
  char *folder;
  char *path;
  GPid collector;
  int control_fd;
  WickCollectorAddress address;
  Client client;
} Fixture;

char *find_built (const char *path);
void set_up (Fixture *fixture, gconstpointer is_wall);
/* Ends the collector and loads its file. A sanitizer's finding, and a leak, fail the test. */
WickProfile *finish (Fixture *fixture);
void tear_down (Fixture *fixture, gconstpointer data);
