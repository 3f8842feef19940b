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

fn main() {
    black_box([reference as *const (), slice as _, vector as _, boxed as _, variant as _, nested_vector as _]);
}
