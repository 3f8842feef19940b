// Before each function: all the members that it touches, as "type: path".

// The library's own came with Rust 1.66.
fn black_box<T: Copy>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&value) }
}

pub struct Pair {
    flag: u8,
    key: u64,
    weight: u32,
}

pub struct Node {
    value: u64,
    next: Option<Box<Node>>,
}

pub enum Shape {
    Circle { radius: u32 },
    Block { depth: u64 },
}

// struct cases::Pair: key
#[no_mangle]
#[inline(never)]
pub fn reference(pair: &Pair) -> u64 {
    pair.key
}

// struct cases::Pair: weight
#[no_mangle]
#[inline(never)]
pub fn slice(pairs: &[Pair]) -> u32 {
    pairs.iter().fold(0, |sum, pair| sum.wrapping_mul(31) ^ pair.weight)
}

// struct cases::Pair: flag
#[no_mangle]
#[inline(never)]
pub fn vector(pairs: &Vec<Pair>, i: usize) -> u8 {
    pairs[i].flag
}

// struct cases::Node: value; struct cases::Node: next
#[no_mangle]
#[inline(never)]
pub fn boxed(node: &Node) -> u64 {
    node.next.as_ref().map_or(0, |next| next.value)
}

// struct cases::Shape: (tag); struct cases::Shape: Circle.radius; struct cases::Shape: Block.depth
#[no_mangle]
#[inline(never)]
pub fn variant(shape: &Shape) -> u64 {
    match shape {
        Shape::Circle { radius } => u64::from(*radius) * 3,
        Shape::Block { depth } => black_box(*depth),
    }
}

pub struct Graph {
    id: u64,
    pairs: Vec<Pair>,
}

// struct cases::Graph: pairs; struct cases::Pair: key
#[no_mangle]
#[inline(never)]
pub fn nested_vector(graphs: &[Graph], i: usize) -> u64 {
    let mut sum = 0;
    for j in 0..graphs[i].pairs.len() {
        sum = black_box(sum) ^ graphs[i].pairs[j].key;
    }
    sum
}

pub struct Span {
    start: u64,
    end: u64,
    line: u32,
}

// struct cases::Span: start; struct cases::Span: end; struct cases::Span: line
#[no_mangle]
#[inline(never)]
pub fn returned(at: u64) -> Span {
    Span { start: at, end: at * 3, line: 1 }
}

pub struct Metres(u64);

pub struct Wrappers {
    cell: std::cell::Cell<u64>,
    atomic: std::sync::atomic::AtomicU32,
    maybe: std::mem::MaybeUninit<Pair>,
    positive: std::num::NonZeroU16,
    own: Metres,
}

// struct cases::Wrappers: cell; struct cases::Wrappers: atomic; struct cases::Wrappers: maybe.key
#[no_mangle]
#[inline(never)]
pub fn wrapped(all: &Wrappers) -> u64 {
    let atomic = all.atomic.load(std::sync::atomic::Ordering::Relaxed);
    all.cell.get() * u64::from(atomic) * unsafe { (*all.maybe.as_ptr()).key }
}

// struct cases::Wrappers: positive; struct cases::Wrappers: own.__0
#[no_mangle]
#[inline(never)]
pub fn newtypes(all: &Wrappers) -> u64 {
    u64::from(all.positive.get()) * all.own.0
}

fn main() {
    black_box([wrapped as *const (), newtypes as _, returned as _]);
    black_box([reference as *const (), slice as _, vector as _, boxed as _, variant as _, nested_vector as _]);
}
