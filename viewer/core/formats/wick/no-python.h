/* Tells the user why a Python program has only native frames. */
#pragma once

#include "format/python-records.h"

#include <glib.h>

/* Returns whole sentences, translated. */
char *wick_describe_no_python (const WickNoPythonRecord *record);
