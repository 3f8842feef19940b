"""Tracepoints: their text in script, and their fields as sort keys."""

import random
import re
import subprocess

import pytest

from support import Event, Recording
from support.elf import output_of
from support.lab import find_tool
from support.perfdata import CONTEXT_USER
from support.perfdata.tracing import Tracepoint, TraceRecording
from support.runner import stand_in_for_perf
from support.terminal import Terminals
from support.traceevent import Traceevent
from test_kernel import KERNEL, LINKED, RELEASE, SLIDE, build_kernel

FIELDS = """int i; s8 c; short h; unsigned long l; const char * p; char s[8]; __data_loc char[] d;
    __data_loc u32[] a; __rel_loc char[] r; u8 mac[6]; u8 v4[4]; u8 v6[16]; u8 in4[28]; u8 in6[28];
    u16 w[4]; unsigned int zero"""
VALUES = dict(i=-5, c=65, h=-3, l=0xffffffff81000010, p=0x1234, s="hello", d="dynamic", a=[0xf0b, 0x80000001],
              r="relative", mac=[1, 0xab, 3, 4, 0, 0], v4=[10, 0, 200, 1], v6=[0x20, 1, *[0] * 11, 9, 0, 1],
              in4=[2, 0, 1, 2, 127, 0, 0, 1], in6=[10, 0, 0, 80, *[0] * 14, 255, 255, 1, 2, 3, 4],
              w=[1, 2, 300, 4])
STRINGS = {0x1234: "constant"}

AS_THE_LIBRARY = [
    (r'"%#x %#o %.5d %-6d| %*d|%hhd \"%%\"", REC->i, REC->c, REC->i, REC->i, 6, REC->i, REC->i',
     '0xfffffffb 0101 -00005 -5    |     -5|-5 "%"'),
    ('"%s %s %s %s %s", REC->s, __get_str(d), __get_rel_str(r), REC->p, REC->l',
     "hello dynamic relative constant ffffffff81000010"),
    ('"%7s|%-7s|%.*s|", REC->s, REC->s, 3, __get_str(d)', "  hello|hello  |dyn|"),
    ('"%p %p %pS", REC->zero, REC->p, (void *)REC->p', "(nil) 0x1234 0x1234"),
    ('"%pM %pm %pMR %pI4 %pi4", REC->mac, REC->mac, REC->mac, REC->v4, REC->v4',
     "01:ab:03:04:00:00 01ab03040000 00:00:04:03:ab:01 10.0.200.1 010.000.200.001"),
    ('"%pI6 %pI6c %pU %pUL", REC->v6, REC->v6, REC->v6, REC->v6',
     "2001:0000:0000:0000:0000:0000:0009:0001 2001::9:1 20010000-0000-0000-0000-000000090001 "
     "00000120-0000-0000-0000-000000090001"),
    ('"%pISpc %pISpc %pISc", REC->in4, REC->in6, REC->in6',
     "127.0.0.1:258 [::ffff:1.2.3.4]:80 ::ffff:1.2.3.4"),
    ('"%*phC %s %s", 3, __get_dynamic_array(a), __get_bitmask(a), __get_cpumask(a)',
     "0b:0f:00 80000001,00000f0b 0-1,3,8-11,32,63"),
    ('"%s|%s|%s", __print_hex(REC->mac, 3), __print_array(REC->w, 3, 2), '
     '__print_hex_str(__get_dynamic_array(a), __get_dynamic_array_len(a))',
     "01 ab 03|1 2 300|0b0f000001000080"),
    ('"%s %s %s", __print_flags(REC->c + 2, "|", { 1, "A" }, { 1 << 6, "B" }), '
     '__print_symbolic(REC->c, { 65, "X" }), __print_symbolic(REC->w[0], { TIMER_SOFTIRQ, "TIMER" })',
     "A|B|0x2 X TIMER"),
    ('"%d %s", REC->w[2] * 2 + (u8)REC->l, REC->zero ? "no" : REC->i ? "yes" : "never"', "616 yes"),
    ('"(%lx <- %lx) name=\\"%s\\" arg=0x%Lx", REC->p, REC->l, __get_str(d), REC->l',
     '(1234 <- ffffffff81000010) name="dynamic" arg=0xffffffff81000010'),
]

# The library, and so perf, gets these wrong.
AS_THE_KERNEL = [
    ('"%c %+d %d", REC->c, REC->c, REC->h', "A +65 -3"),
    ('"%s %d", REC->i < 0 ? "failed" : "done", 10 - REC->w[1] - 3', "failed 5"),
    ('"%s %s", __print_symbolic(REC->i, { -5, "EIO" }), __print_symbolic(-REC->i, { 5, "EIO" })', "EIO EIO"),
    ('"%s|", __print_flags(REC->zero, "|", { UNKNOWN_FLAG, "A" }, { 1ULL << 63, "B" })', "|"),
    ('"%5s|%s", __print_flags(REC->c, ",", { 1, "A" }, { 64, "B" }), (char *)REC->s', "  A,B|hello"),
    ('"[%c%c]", REC->i ? \'F\' : \' \', REC->zero ? \'.\' : \' \'', "[F ]"),
    ('"%lx %d", (unsigned long)-4095, (unsigned long)REC->p >= (unsigned long)-4095', "fffffffffffff001 0"),
    ('"%px %*pbl", REC->p, 16, __get_dynamic_array(a)', "0x1234 0-1,3,8-11"),
]


def with_all_fields(printing, **more):
    return Tracepoint("test:all", FIELDS, printing, **more)


@pytest.fixture
def script(hotlens, tmp_path):
    def run(recording, *arguments, form="file"):
        return hotlens("script", "-i", recording.write(tmp_path / "perf.data", form), *arguments)
    return run


@pytest.fixture
def texts(script):
    """The text of one sample of VALUES for each print format."""
    def run(printings, **values):
        events = [with_all_fields(printing, id=number) for number, printing in enumerate(printings, 1)]
        recording = TraceRecording(*events, strings=STRINGS)
        for event in events:
            recording.hit(event, **VALUES | values)
        return script(recording, "-F", "trace")
    return run


def test_conversions_and_helpers(texts):
    printings, expected = zip(*AS_THE_LIBRARY, *AS_THE_KERNEL)
    result = texts(printings)
    assert (result.lines, result.stderr) == (list(expected), "")
    for printing, text in AS_THE_LIBRARY:
        event = with_all_fields(printing)
        assert Traceevent(event.format, strings=STRINGS).text(event.data(**VALUES)).decode() == text


NUMBERS = {"a": ("u8", "hh"), "b": ("s8", "hh"), "c": ("u16", "h"), "d": ("short", "h"), "e": ("int", ""),
           "f": ("unsigned int", ""), "g": ("long", "l"), "x": ("u64", "ll"), "y": ("unsigned long", "z")}


def random_expression(chance, depth):
    """Of unsigned 64-bit numbers, which are all that the library computes with."""
    if not depth:
        return chance.choice(["REC->x", "REC->y", "REC->list[1]"])
    # It also loses the brackets of a right operand.
    left, right = random_expression(chance, depth - 1), random_expression(chance, 0)
    return chance.choice([
        f"({left} {chance.choice('+ - * & |'.split())} {right})",
        f"({left} {chance.choice('<< >> / %'.split())} {chance.randrange(1, 64)})",
        f"(({left} {chance.choice('< <= > >= == != && ||'.split())} {right}) + REC->y)",
        f"(((u{chance.choice([8, 16, 32])}){left}) + REC->x)",
        f"(~{left})"])


def random_conversion(chance):
    name = chance.choice(list(NUMBERS))
    flags = chance.choice(["", "", "#", "0", "-", "#0"]) + chance.choice(["", "", "3", "12", "21"])
    names = ", ".join(f'{{ {chance.randrange(1, 16)}, "N{n}" }}' for n in range(chance.randrange(1, 6)))
    return chance.choice([
        (f"%{flags}{chance.choice(['', '', '.0', '.7'])}{NUMBERS[name][1]}{chance.choice('diuxXo')}",
         f"REC->{name}"),
        ("%llx", random_expression(chance, 4)),
        ("%p", "REC->y"),
        (f"%{chance.choice(['', '-9', '12', '.3'])}s", chance.choice(["REC->text", "__get_str(more)"])),
        ("%s", f'{random_expression(chance, 2)} & 1 ? "odd" : REC->text'),
        ("%s", f'__print_flags(REC->a, "|", {names})'),
        ("%s", f"__print_symbolic(REC->c, {names})"),
        (chance.choice(["%pI6c", "%pU"]), "REC->address")])


@pytest.mark.parametrize("big_endian", [False, True])
def test_random_formats_read_as_the_library_has_them(hotlens, script, tmp_path, big_endian):
    chance, events, expected = random.Random(big_endian), [], []
    fields = "".join(f"{kind} {name}; " for name, (kind, _) in NUMBERS.items())
    fields += "char text[8]; __data_loc char[] more; u64 list[2]; u8 address[16]"
    for number in range(1, 150):
        conversions, arguments = zip(*(random_conversion(chance) for _ in range(8)))
        printing = f'"{" ".join(conversions)}", {", ".join(arguments)}'
        events.append(Tracepoint(f"test:t{number}", fields, printing, id=number))
    recording = TraceRecording(*events, big_endian=big_endian)
    for event in events:
        library = Traceevent(event.format, big_endian)
        for _ in range(8):
            values = {name: chance.getrandbits(chance.choice([1, 4, 64])) for name in NUMBERS}
            data = event.data(big_endian, **values, text="abcdefghij"[:chance.randrange(10)], more="x" * 4,
                              list=[0, chance.getrandbits(64)],
                              address=[32, *chance.choices([0, 0, 0, 0, 7], k=15)])
            recording.sample(0x1000, event, raw=data)
            expected.append((event.format.splitlines()[-1], library.text(data).decode()))
    found = script(recording, "-F", "trace").lines
    for (printing, wanted), text in zip(expected, found, strict=True):
        assert text == wanted, printing


def random_c(chance, depth):
    """Of any of the types, with few brackets. It never divides by zero or shifts too far."""
    def operand():
        if depth and chance.random() < 0.4:
            return f"{chance.choice(['', '', '-', '~', '!', '(int)', '(u8)'])}({random_c(chance, depth - 1)})"
        return f"REC->{chance.choice(list(NUMBERS))}"

    text = operand()
    for _ in range(chance.randrange(1, 4)):
        sign = chance.choice("+ - - * & | < >= == != && || / % ?".split())
        between = "7 * " if sign in "/%" else f"{operand()} : " if sign == "?" else ""
        text += f" {sign} {between}{operand()}"
    return text.replace("* -(", "* (")  # which the library cannot parse


def test_random_expressions_have_their_values_in_c(lab, script):
    chance = random.Random(1)
    expressions = [f"(long long)({random_c(chance, 2)})" for _ in range(400)]
    values = dict(a=200, b=-7, c=0, d=-300, e=-5, f=4_000_000_000, g=-9, x=3, y=2**63 + 5)
    fields = "".join(f"{kind} {name}; " for name, (kind, _) in NUMBERS.items())
    source = (f"typedef unsigned char u8; typedef signed char s8; typedef unsigned short u16;\n"
              f"typedef unsigned long long u64; int printf(const char *, ...);\n"
              f"struct {{ {fields} }} REC[] = {{ {{ {', '.join(map(str, values.values()))}u }} }};\n"
              "int main(void) {" + "".join(f'printf("%lld\\n", {each});' for each in expressions) + "}")
    events = [Tracepoint(f"test:t{number}", fields.rstrip("; "), f'"%lld", {each}', id=number)
              for number, each in enumerate(expressions, 1)]
    recording = TraceRecording(*events)
    for event in events:
        recording.hit(event, **values)
    expected = output_of(lab.compile(source, "-fwrapv -w").path).splitlines()
    found = script(recording, "-F", "trace").lines
    for expression, text, wanted in zip(expressions, found, expected, strict=True):
        assert text == wanted, expression


def test_values_that_the_data_do_not_hold(texts, script):
    result = texts(['"%d %d ok", REC->i / REC->zero, REC->w[9]', '"%s %pI6 ok", __get_str(nothing), REC->v4',
                    '"%s", __print_hex(REC->v4, 1000)'])
    assert result.lines == ["? ? ok", "? ? ok", "0a 00 c8 01"]
    assert '2 samples of tracepoints have a "?"' in result.stderr

    event = Tracepoint("test:text", "__data_loc char[] d; u64 last", '"%s %llu", __get_str(d), REC->last')
    recording = TraceRecording(event)
    recording.sample(0x1000, event, raw=event.data()[:8] + b"\xf0\xff\xf0\xff")
    assert script(recording, "-F", "trace").lines == ["? ?"]


def test_what_needs_a_name_that_only_the_kernel_knows_is_unknown(texts):
    result = texts(['"%lu %s %d", jiffies - REC->l, REC->i & VM_SHARED ? "shared" : "private", REC->i'])
    assert result.lines == ["? ? -5"] and "the recording does not hold" in result.stderr


def test_formats_that_cannot_be_parsed_leave_the_fields_and_the_other_formats(script):
    printings = ['"%d", unknown(REC->n)', '"%d %d", REC->n', '"%d", ' + "(" * 60000 + "REC->n" + ")" * 60000,
                 '"%d", ' + "~" * 1000 + "REC->n", '"%s", __print_flags(REC->nothing', '"n is %d", REC->n']
    events = [Tracepoint(f"test:t{number}", "int n; char s[4]; u32 list[1]", printing, id=number)
              for number, printing in enumerate(printings, 1)]
    recording = TraceRecording(*events)
    for event in events:
        recording.hit(event, n=-7, s="ab", list=[258])
    result = script(recording, "-F", "trace")
    failed = "[FAILED TO PARSE] n=-7 s=ab list=ARRAY[02, 01, 00, 00]"
    # How deep the library gets depends on the size of its stack.
    assert result.lines[2] in (failed, "-7")
    assert (result.lines[:2] + result.lines[3:], result.stderr) == ([failed] * 4 + ["n is -7"], "")


def test_a_missing_format_is_named(script):
    event = Tracepoint("test:gone", "int n", '"%d", REC->n')
    recording = Recording(event)
    recording.sample(0x1000, raw=event.data())
    result = script(recording, "-F", "event,trace")
    assert result.lines == ["test:gone: "] and "the format of a tracepoint is missing" in result.stderr


def test_controls_stay_out_of_the_terminal(texts):
    assert texts(['"%s", __get_str(d)'], d="\x1b[2J\nforged").lines == [r"\x1b[2J\x0aforged"]
    assert texts([r'"one\n\t%s", __get_str(d)'], d="\x1b[2J").lines == ["one", "\t\\x1b[2J"]


def test_functions_of_the_kernel(hotlens, lab, tmp_path):
    vmlinux = build_kernel(lab, KERNEL)
    event = Tracepoint("test:call", "unsigned long site", '"site=%pS in %ps", REC->site, REC->site')
    recording = TraceRecording(event)
    recording.feature("osrelease", RELEASE)
    recording.kernel(LINKED + SLIDE, 0x1000, vmlinux.build_id)
    for address in vmlinux.address("schedule") + SLIDE + 2, 0x1234:
        recording.hit(event, LINKED + SLIDE, site=address)
    data = recording.write(tmp_path / "perf.data")
    expected = ["site=schedule+0x2 in schedule", "site=0x1234 in 0x1234"]
    assert hotlens("script", "-i", data, "-F", "trace", "-k", vmlinux).lines == expected
    assert cells(hotlens, data, "-k", vmlinux) == [[[text] for text in sorted(expected)]]
    assert cells(hotlens, data, "-k", vmlinux, "-s", "site") == [[["0x1234"], ["schedule+0x2"]]]


def shop_events(fields="", sale="char item[8]; int count; long price", long_size=8):
    return (Tracepoint("shop:sale", sale, '"item=%s count=%d at 0x%lx paid=%s", REC->item, REC->count, '
                       'REC->price, REC->price ? "yes" : "no"', fields=fields, long_size=long_size),
            Tracepoint("shop:return", "int count; int reason", '"count: %d, reason=%s", REC->count, '
                       '__print_symbolic(REC->reason, { 1, "broken" })', id=8, fields=fields))


def shop_recording(*events, **options):
    sale, back = events or shop_events(long_size=options.get("word_size", 8))
    recording = TraceRecording(sale, back, **options)
    recording.comm("shopkeeper")
    for item, count in ("tea bag", 10), ("tea bag", 10), ("jam", 9), ("jam", -1):
        recording.hit(sale, item=item, count=count, price=255)
    recording.hit(back, count=9, reason=1)
    return recording


@pytest.fixture
def shop(tmp_path):
    return shop_recording().write(tmp_path / "shop.data")


def cells(hotlens, data, *arguments):
    """Of each table's rows, the texts of the keys."""
    tables = hotlens("report", "-i", data, "--json", *arguments).json()["tables"]
    return [[list(row["keys"].values()) for row in table["rows"]] for table in tables]


@pytest.mark.parametrize("form, options", [("file", {}), ("pipe", {}), ("pipe", {"big_endian": True}),
                                           ("file", {"big_endian": True, "word_size": 4})])
def test_the_default_line(script, form, options):
    assert script(shop_recording(**options), form=form).lines[3:] == [
        "      shopkeeper     100 [000]     1.000005:   shop:sale: item=jam count=-1 at 0xff paid=yes",
        "      shopkeeper     100 [000]     1.000006: shop:return: count: 9, reason=broken"]


def test_a_call_chain_comes_unasked_unless_fields_are_chosen(script, three):
    event = Tracepoint("a:b", "int n", '"n=%d", REC->n', fields="callchain")
    recording = TraceRecording(event)
    alpha = recording.load(three) + three.address("alpha")
    recording.hit(event, alpha, n=1, sample={"callchain": [CONTEXT_USER, alpha], "time": 10**9 + 9000})
    line = "three     100 [000]     1.000009: a:b: n=1"
    assert script(recording).lines == [line, f"\t{alpha:16x} alpha+0x0 ({three.path})", ""]
    assert script(recording, "-G").lines == script(recording, "-F", "-period").lines == [" " * 11 + line]
    assert script(recording, "-G", "-F", "trace,ip,sym").lines == [f"n=1 {alpha:16x} alpha"]
    assert script(recording, "-L", "-G").lines == ["   three     100   0     1.000009: a:b: n=1"]


def test_events_without_names_are_named_by_their_formats(script):
    recording = shop_recording()
    recording.feature("event_desc", None)
    assert script(recording, "-F", "event").stdout.split()[3:] == ["shop:sale:", "shop:return:"]


@pytest.mark.parametrize("arguments, expected", [
    ("", [[["item=tea bag count=10 at 0xff paid=yes"], ["item=jam count=-1 at 0xff paid=yes"],
           ["item=jam count=9 at 0xff paid=yes"]], [["count: 9, reason=broken"]]]),
    ("-s count", [[["10"], ["-1"], ["9"]], [["9"]]]),
    ("-F count", [[["-1"], ["9"], ["10"]], [["9"]]]),
    ("-s item,reason", [[["jam"], ["tea bag"]], [["broken"]]]),
    ("-s reason/raw,common_pid", [[["0"]], [["1", "0"]]]),
    ("-s ret.count,comm", [[["shopkeeper"]], [["9", "shopkeeper"]]]),
    ("-s %1.price,%2.*", [[["0xff"]], [["9", "broken"]]]),
    ("-s trace_fields", [[["tea bag", "10", "0xff"], ["jam", "-1", "0xff"], ["jam", "9", "0xff"]],
                         [["9", "broken"]]]),
    ("--raw-trace --percent-limit 30", [[["tea bag", "10", "0xff"]], [["9", "1"]]]),
    ("--raw-trace --percent-limit 30 -s trace", [[["item=tea bag count=10 price=0xff"]],
                                                 [["count=9 reason=1"]]]),
])
def test_keys(hotlens, shop, arguments, expected):
    assert cells(hotlens, shop, *arguments.split()) == expected


def test_a_field_is_a_column_where_its_event_is(hotlens, shop):
    lines = hotlens("report", "-i", shop, "-s", "item,count").lines
    assert [line for line in lines if re.search("Overhead|%", line)] == [
        "# Overhead     item  count", "    50.00%  tea bag     10", "    25.00%      jam     -1",
        "    25.00%      jam      9", "# Overhead  count", "   100.00%      9"]


def test_a_hierarchy_has_the_levels_that_each_event_has(hotlens, shop):
    lines = hotlens("report", "-i", shop, "-Hqt,", "-s", "item,reason,count").lines
    assert [line for line in lines if line] == [
        "50.00%,jam", "   25.00%,-1", "   25.00%,9", "50.00%,tea bag", "   50.00%,10",
        "100.00%,broken", "   100.00%,9"]
    assert hotlens("report", "-i", shop, "-Hqt,", "-s", "item").stdout.split() == [
        "50.00%,jam", "50.00%,tea", "bag"]


@pytest.mark.parametrize("key, message", [
    ("shop.count", "fits both shop:sale and shop:return"), ("rent.count", 'no event is called "rent"'),
    ("%3.count", 'no event is called "%3"'), ("sale.colour", "item count price"), ("colour", "has no key")])
def test_keys_that_are_not_there(hotlens, shop, key, message):
    assert message in hotlens("report", "-i", shop, "-s", key, status=2).stderr


def test_beside_another_event_the_usual_keys_stay(hotlens, tmp_path):
    event = Tracepoint("a:b", "int ret; int state; int cpu", '"ret=%d", REC->ret')
    recording = TraceRecording(event, Event("cycles", "ip tid time cpu period"))
    recording.hit(event, ret=-2, state=5, cpu=7)
    recording.sample(0x1000, recording.events[1])
    data = recording.write(tmp_path / "perf.data")
    assert list(hotlens.report(data)[0]) == ["Overhead", "Command", "Shared Object", "Symbol"]
    assert cells(hotlens, data, "-s", "trace") == [[["ret=-2"]], [["N/A"]]]
    assert cells(hotlens, data, "-s", "ret,state,cpu,b.cpu") == [[["-2", "5", "000", "7"]], [["000"]]]


def test_recordings_of_two_kernels_are_merged_and_compared(hotlens, shop, tmp_path):
    moved = shop_recording(*shop_events(sale="long price; short count; char item[16]"), big_endian=True)
    moved.hit(moved.events[0], item="jam", count=9)
    other = moved.write(tmp_path / "other.data")
    rows = hotlens.report(shop, "-i", other, "-n", "-s", "item")
    assert [(row["item"], row["Samples"]) for row in rows[:2]] == [("jam", "5"), ("tea bag", "4")]
    table = hotlens("diff", "--json", "-s", "count", shop, other).json()["tables"][0]
    assert {row["sides"][0]["keys"]["count"]: [side["samples"] for side in row["sides"]]
            for row in table["rows"]} == {"10": [2, 2], "9": [1, 2], "-1": [1, 1]}


def test_a_diff_goes_by_the_text_and_the_fields_of_its_first_side(hotlens, tmp_path):
    def written(name, printing, *more, **values):
        event = Tracepoint("a:b", "int state", f'"state=%s", __print_symbolic(REC->state, {printing})')
        recording = TraceRecording(event, *more)
        recording.hit(event, **values)
        return recording.write(tmp_path / name)

    old = written("old", '{ 1, "S" }', Tracepoint("a:c", "int other; int more", '""', id=8), state=1)
    new = written("new", '{ 2, "S" }', state=2)
    lines = hotlens("diff", "-c", "delta", "-s", "trace_fields", old, new).lines
    assert [line.split() for line in lines if "%  " in line or "# Baseline" in line] == [
        ["#", "Baseline", "Delta", "state"], ["100.00%", "+0.00%", "S"]]


def test_an_event_that_only_a_later_recording_has(hotlens, shop, tmp_path):
    event = Tracepoint("shop:theft", "int count", '"count=%d", REC->count')
    recording = TraceRecording(event)
    recording.hit(event, count=77)
    assert cells(hotlens, shop, "-i", recording.write(tmp_path / "later.data"), "-s", "count")[2] == [["77"]]


def test_the_browser_and_top(hotlens, shop, tmp_path):
    with Terminals(hotlens) as terminal:
        terminal("report", "-i", shop, "-s", "item,count").shows(r"50.00%.*tea bag +10")
    env = stand_in_for_perf(tmp_path, shop_recording().write(tmp_path / "stream", "pipe"))
    assert re.search(r"50.00% +tea bag +10", hotlens("top", "-d", "1000", "-s", "item,count", env=env).stdout)


def test_many_texts_are_counted_alike_by_any_number_of_threads(hotlens, tmp_path):
    event = Tracepoint("a:b", "int n; __data_loc char[] s", '"n=%d s=%s", REC->n, __get_str(s)')
    recording = TraceRecording(event)
    for number in range(12000):
        recording.hit(event, n=number % 3000, s="x" * (number % 30))
    data = recording.write(tmp_path / "perf.data")
    one, two = (hotlens.report(data, "-n", "--threads", count) for count in (1, 2))
    assert one == two and len(one) == 3000 and {row["Samples"] for row in one} == {"4"}


CALLS = r"""
#include <fcntl.h>
#include <unistd.h>
int main(void)
{
    for (int i = 0; i < 5; i++)
        lseek(1000 + i % 2, 0x100 + i, SEEK_END);
    return usleep(20000);
}
"""


@pytest.mark.parametrize("output", ["perf.data", "-"])
def test_a_real_recording(hotlens, lab, tmp_path, output):
    # perf mounts tracefs where it finds none, and leaves it.
    command = [find_tool("unshare"), "--mount", find_tool("perf"), "record", "-N", "--no-bpf-event", "-o",
               output, "-e", "raw_syscalls:sys_enter,sched:sched_switch",
               lab.compile(CALLS, name="calls").path]
    done = subprocess.run(command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True)
    if done.returncode:
        pytest.skip(f"tracepoints cannot be recorded here: {done.stderr.decode().strip()[:200]}")
    data = tmp_path / "perf.data"
    if output == "-":
        data.write_bytes(done.stdout)
    text = hotlens("script", "-i", data).stdout
    calls = re.findall(r"raw_syscalls:sys_enter: NR (\d+) \((3e[89]), (10\d), 2, ", text)
    assert [call[1:] for call in calls] == [(f"3e{8 + i % 2}", f"10{i}") for i in range(5)]
    assert re.search(r"sched_switch: prev_comm=calls prev_pid=\d+ prev_prio=\d+ prev_state=S ==> ", text)
    rows = hotlens.report(data, "-n", "-s", "id")
    assert [row["Samples"] for row in rows if row.get("id") == calls[0][0]] == ["5"]
