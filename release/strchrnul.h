// The parser defines its own strchrnul, which clashes with the one that macOS 15.4
// declares. Renaming the parser's keeps it, so the program runs on older systems too.
#ifndef __ASSEMBLER__
#include <string.h>
#define strchrnul pg_strchrnul
#endif
