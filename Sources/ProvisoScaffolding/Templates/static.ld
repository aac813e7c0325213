/* This linker script shadows the shared libstdc++, so that the parts that Swift needs are linked statically. */
INPUT(-l:libstdc++.a)
