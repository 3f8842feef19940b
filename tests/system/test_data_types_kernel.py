"""A kernel's idioms, by DWARF and by BTF alone. A small program linked at the kernel's address stands in."""

import pytest

from support import Event, Recording
from support.elf import output_of

LINKED = 0xffffffff81000000
FLAGS = ("-O2 -nostdlib -static -fno-pie -mcmodel=kernel -Wl,--build-id -T layout -fcf-protection=none "
         "-mindirect-branch=thunk-extern -mindirect-branch-register -mfunction-return=thunk-extern")
LAYOUT = f"""SECTIONS {{
    . = {LINKED:#x};
    .text : {{ _text = .; _stext = .; *(.text*) _etext = .; }}
    .notes : {{ *(.note.gnu.build-id) }}
    .data : {{ *(.data .bss) }}
    .data..percpu 0 : AT(ADDR(.data) + 0x1000) {{ *(.data..percpu) }}
}}"""
KERNEL = r"""
struct list_head { struct list_head *next, *prev; };
struct mm_struct { long users, total_vm; };
struct task_struct { long state; struct list_head tasks; struct mm_struct *mm; };
struct operations { void (*flush)(void); struct mm_struct *(*find)(int); };
struct rq { long lock, nr_running; };
#define PER_CPU __attribute__((section(".data..percpu")))
PER_CPU struct { long count; struct task_struct *current_task; } pcpu_hot;
PER_CPU struct rq runqueues;
unsigned long __per_cpu_offset[8];

long by_current(void) {
    struct task_struct *task;
    asm("mov %%gs:pcpu_hot+8, %0" : "=r"(task));
    return task->mm->total_vm;
}
long by_cpu(int cpu) {
    unsigned long address;
    asm("" : "=r"(address) : "0"(&runqueues));
    return ((struct rq *)(address + __per_cpu_offset[cpu]))->nr_running;
}
long by_thunk(struct operations *operations) { return operations->find(1)->total_vm; }
struct task_struct *by_container(struct list_head *entry) {
    struct task_struct *task = (void *)((char *)entry->next - 8);
    task->state = 1;
    return task;
}
struct work { long pending; void (*run)(struct work *); };
struct device { long id; unsigned long flags[1]; };
struct disk { long sectors; struct work work; struct mm_struct *owner; } disk;
struct port { long speed; struct work work; struct rq *queue; } port;
struct bus { struct device device; long width; struct rq *queue; } bus;
struct lane { long width, depth; struct list_head users; };
__attribute__((noipa)) void release(struct mm_struct *mm) {}
__attribute__((noipa)) void wake(struct rq *queue) {}
__attribute__((noipa)) void unlink(struct list_head *entry) {}
void by_shape(struct work *work) { release(((struct disk *)((char *)work - 8))->owner); }
long port_speed(struct work *work) { return ((struct port *)((char *)work - 8))->speed; }
void past_one_element(struct device *device) { wake(((struct bus *)device)->queue); }
long among_elements(void *lanes, long i) {
    unlink(&((struct lane *)lanes)[i].users);
    return ((struct lane *)lanes)[i].width;
}
struct cpuset { long flags, count; } unused_cpuset;
struct cpumask { long bits[2]; } unused_cpumask;
asm(".data; .type top_cpuset, @object; top_cpuset: .quad 1, 2; .size top_cpuset, 16;"
    ".type __cpu_online_mask, @object; __cpu_online_mask: .quad 1, 2; .size __cpu_online_mask, 16;"
    ".type small_cpuset, @object; small_cpuset: .quad 1; .size small_cpuset, 8; .text");
void by_name(void) { asm("incq top_cpuset+8(%rip); incq __cpu_online_mask(%rip); incq small_cpuset(%rip)"); }
asm(".data; .type pending, @object; pending: .quad 0, 0; .size pending, 16;"
    ".type listed, @object; listed: .quad 0, 0; .size listed, 16; .text");
#define AT(symbol) ({ void *at; asm("mov $" #symbol ", %0" : "=r"(at)); at; })
void by_use(struct task_struct *task) {
    unlink(AT(pending));
    task->tasks.next = AT(listed);
    asm("incq pending+8(%rip); incq listed(%rip)");
}
struct packet { long length; struct operations *handler; int flags; short port; char kind; } packet;
__attribute__((noipa)) void handle(struct operations *operations) {}
#define SEND(p) ((p)->length = (p)->flags + (p)->port + (p)->kind, handle((p)->handler))
void from_its_start(void *any) { SEND((struct packet *)any); }
void from_its_middle(void *any) { SEND((struct packet *)((char *)any + 64)); }
struct ring_stats { int drops; short size; char mode; long bytes, most; } ring_stats_of_boot;
struct net_device { long index; char priv[]; };
#define COUNT(stats) ((stats)->bytes += (stats)->drops + (stats)->size + (stats)->mode + (stats)->most)
void show_ring_stats(void *any) { COUNT((struct ring_stats *)any); }
void netdev_ring_stats(struct net_device *device) { COUNT((struct ring_stats *)device->priv); }
void unrelated(struct net_device *device) { COUNT((struct ring_stats *)device->priv); }
struct probe { long (*run)(void *); long is_used; };
void call_probes(struct probe *probe) { do probe->run(0); while ((++probe)->is_used); }
asm(".data; .type jiffies, @object; jiffies: .quad 1; .size jiffies, 8; .text");
long unnamed(void) { volatile long local; asm("mov jiffies(%%rip), %0" : "=r"(local)); return local; }
asm(".text; .type __x86_return_thunk, @function; __x86_return_thunk: ret; .size __x86_return_thunk, 1;"
    ".type __x86_indirect_thunk_rax, @function; __x86_indirect_thunk_rax: jmp *%rax;"
    ".size __x86_indirect_thunk_rax, 2");
"""
EXPECTED = {
    "by_current": {"struct task_struct +0x18 (mm)", "struct mm_struct +0x8 (total_vm)"},
    "by_cpu": {"struct rq +0x8 (nr_running)"},
    "by_thunk": {"struct operations +0x8 (find)", "struct mm_struct +0x8 (total_vm)"},
    "by_container": {"struct list_head +0 (next)", "struct task_struct +0 (state)"},
    "among_elements": set(),
    "call_probes": {"struct probe +0 (run)", "struct probe +0x8 (is_used)"},
}
KINDS = "struct", "(stack frame)", "(global variable)"
RING_STATS = {f"struct ring_stats +{member}"
              for member in ("0 (drops)", "0x4 (size)", "0x6 (mode)", "0x8 (bytes)", "0x10 (most)")}
BY_BTF_ALONE = {
    "by_name": {"struct cpuset +0x8 (count)", "struct cpumask +0 (bits[0])",
                "(global variable) +0 (no field)"},
    "by_use": {"struct task_struct +0x8 (tasks.next)", "struct list_head +0 (next)",
               "struct list_head +0x8 (prev)"},
    "from_its_start": {f"struct packet +{member}" for member in
                       ("0 (length)", "0x8 (handler)", "0x10 (flags)", "0x14 (port)", "0x16 (kind)")},
    "from_its_middle": set(),
    "show_ring_stats": RING_STATS,
    "netdev_ring_stats": RING_STATS,
    "unrelated": {"struct net_device +0x8 (priv[])"},
    "by_shape": {"struct disk +0x18 (owner)"},
    "port_speed": {"struct port +0 (speed)"},
    "past_one_element": {"struct bus +0x18 (queue)"},
    "unnamed": {"(stack frame) +0 (no field)", "(global variable) +0 (no field)"},
}


@pytest.mark.parametrize("debug_data", ["-g", "-gbtf"])
def test_per_cpu_variables_thunks_and_containers(hotlens, lab, tmp_path, debug_data):
    vmlinux = lab.compile({"core.c": KERNEL, "layout": LAYOUT}, f"{FLAGS} {debug_data}", name="vmlinux")
    expected = EXPECTED if debug_data == "-g" else EXPECTED | BY_BTF_ALONE
    recording = Recording(Event("cycles", "ip tid time period", precise=2, exact=True))
    recording.kernel(LINKED, 0x1000, vmlinux.build_id)
    for function in expected:
        for instruction in vmlinux.instructions(function):
            recording.sample(instruction.address)
    rows = hotlens.report(recording.write(tmp_path / "perf.data"), "-k", vmlinux, "-s", "sym,typeoff")
    found = {name: {row["Data Type Offset"] for row in rows
                    if row["Symbol"] == f"[k] {name}" and row["Data Type Offset"].startswith(KINDS)}
             for name in expected}
    assert found == expected


MODULE_BASE = 0xffffffffc0123000
MODULE = """
struct list_head { struct list_head *next, *prev; };
struct mm_struct { long users, total_vm; };
struct task_struct { long state; struct list_head tasks; struct mm_struct *mm; };
struct driver { long flags; struct task_struct *owner; };
struct task_struct *by_container(struct list_head *entry);
long poll_driver(struct driver *driver) { return driver->owner->mm->total_vm + by_container(0)->state; }
"""


def with_btf_alone(elf, copy, *pahole_options):
    output_of("pahole", *pahole_options, "--btf_encode_detached", f"{copy}.btf", elf)
    output_of("objcopy", "--strip-debug", f"--add-section=.BTF={copy}.btf", elf, copy)
    return copy


def test_a_module_whose_btf_builds_on_the_kernels(hotlens, lab, tmp_path):
    vmlinux = lab.compile({"core.c": KERNEL, "layout": LAYOUT}, f"{FLAGS} -g", name="vmlinux")
    module = lab.compile({"driver.c": MODULE}, "-O2 -g -fno-pie -mcmodel=kernel -r", name="driver.ko")
    kernel_file = with_btf_alone(vmlinux, tmp_path / "vmlinux")
    module_file = with_btf_alone(module, tmp_path / "driver.ko", "--btf_base", f"{kernel_file}.btf")
    recording = Recording(Event("cycles", "ip tid time period", precise=2, exact=True))
    recording.kernel(LINKED, 0x1000, vmlinux.build_id)
    recording.mmap(str(module_file), MODULE_BASE, 0x4000, mode="kernel", pid=-1, tid=0)
    for instruction in module.instructions("poll_driver"):
        recording.sample(MODULE_BASE + instruction.address)
    data = recording.write(tmp_path / "perf.data")

    def members(*options):
        cells = (row["Data Type Offset"] for row in hotlens.report(data, "-s", "typeoff", *options))
        return {cell for cell in cells if cell.startswith("struct")}

    assert members("-k", kernel_file) == {"struct driver +0x8 (owner)", "struct task_struct +0x18 (mm)",
                                          "struct mm_struct +0x8 (total_vm)", "struct task_struct +0 (state)"}
    assert members() == set()
