"""Programs whose source marks instructions, so that a written recording can put samples on known lines."""

from .perfdata import Event, Recording

# MARK(n) is one instruction, on the line where it stands.
MARK = '#define MARK(n) __asm__ volatile("mov $0x5a00+" #n ", %%r11d" ::: "r11")\n'
C_HEAD = MARK + """#define INLINE static inline __attribute__((always_inline))
#define KEEP __attribute__((noinline))
"""

WITH_LIBRARY = {
    "head.h": C_HEAD,
    "third_party/lib/lib.h": '#include "../../head.h"\nINLINE void lib_inlined(void) { MARK(1); }\n',
    "third_party/lib/lib.c": '#include "lib.h"\n'
                             'KEEP void lib_called(void (*f)(void)) { MARK(2); f(); MARK(9); }\n',
    "src/main.c": """#include "../third_party/lib/lib.h"
void lib_called(void (*)(void));
INLINE void helper(void) {
    lib_inlined();
}
KEEP void called_back(void) { MARK(3); }
int main(void) {
    helper();
    lib_called(called_back);
    MARK(4);
}
""",
}


def compared(hotlens, *words):
    """Each side's samples in the rows of a diff by one key."""
    [table] = hotlens("diff", "--json", *words).json()["tables"]
    rows = [row["sides"] for row in table["rows"]]
    names = [dict.fromkeys(name for side in row for name in (side["keys"] or {}).values()) for row in rows]
    return {" -> ".join(name): [side["samples"] for side in sides] for name, sides in zip(names, rows)}


class Marked:
    """A recording of one program. A function is named by any part of its symbol."""

    def __init__(self, program, chains=False, **loading):
        self.program, self.chains = program, chains
        self.recording = Recording(Event("cpu-clock", "ip tid time period" + " callchain" * chains))
        self.base = self.recording.load(program, **loading)

    def listings(self, function):
        return [self.program.instructions(name) for name, symbol in sorted(self.program.symbols.items())
                if function in name and symbol.size]

    def marks(self, function, number):
        found = [self.base + each.address for listing in self.listings(function) for each in listing
                 if f"${0x5a00 + number:#x},%r11d" in each.text]
        assert found, f"no mark {number} in {function}"
        return found

    def after_call(self, function, callee):
        return next(self.base + each.address + len(each.code) for listing in self.listings(function)
                    for each in listing if each.mnemonic == "call" and callee in each.text)

    def sample(self, address, *callers, count=1, **more):
        chain = {"callchain": [address, *callers]} if self.chains else {}
        self.recording.sample(address, count=count, **chain, **more)

    def mark(self, function, number, *callers, count=1):
        """On the first copy of the mark."""
        self.sample(self.marks(function, number)[0], *callers, count=count)

    def write(self, path):
        return self.recording.write(path)
