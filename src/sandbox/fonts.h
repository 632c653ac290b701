/* The system's fonts, for a process that can open no file. */
#pragma once

/* Maps every font that fontconfig knows. Call it before the process is confined. */
void fonts_map(void);
