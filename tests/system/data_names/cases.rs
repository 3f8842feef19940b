// Before each function: names that it must give. It may also give other parts of the same containers.
use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, HashMap, VecDeque};
use std::hint::black_box;
use std::rc::Rc;

pub struct Edge {
    target: u64,
    weight: u64,
}

pub struct Entry {
    hits: u64,
    age: u64,
}

#[derive(Default)]
pub struct Graph {
    edges: Vec<Edge>,
    neighbours: Vec<Vec<u32>>,
    ranks: Box<[f32]>,
    root: Option<Box<Entry>>,
    shared: Rc<RefCell<Vec<u16>>>,
    visits: Cell<u64>,
    pairs: Vec<(u64, u64)>,
}

#[derive(Default)]
pub struct Parser<'a> {
    stack: Vec<i32>,
    text: String,
    input: &'a [u8],
    pending: VecDeque<u64>,
}

#[derive(Default)]
pub struct Cache {
    index: HashMap<u64, Entry>,
    ordered: BTreeMap<u64, u64>,
}

static mut TOTALS: [u64; 256] = [0; 256];

// Graph.edges[].weight; Graph.edges (length); Graph.edges (pointer)
#[no_mangle]
#[inline(never)]
pub fn vector_element(graph: &Graph, i: usize) -> u64 {
    graph.edges[i].weight
}

// Graph.edges[].target
#[no_mangle]
#[inline(never)]
pub fn vector_loop(graph: &Graph) -> bool {
    graph.edges.iter().any(|edge| edge.target == 99)
}

// Parser.stack (length); Parser.stack[]
#[no_mangle]
#[inline(never)]
pub fn vector_pop(parser: &mut Parser) -> i32 {
    parser.stack.pop().unwrap_or(0)
}

// Graph.neighbours[][]; Graph.neighbours[] (length)
#[no_mangle]
#[inline(never)]
pub fn nested_vectors(graph: &Graph, i: usize, j: usize) -> u32 {
    graph.neighbours[i][j]
}

// Graph.pairs[].1
#[no_mangle]
#[inline(never)]
pub fn tuple_element(graph: &Graph, i: usize) -> u64 {
    graph.pairs[i].1
}

// Graph.ranks[]; Graph.ranks (length)
#[no_mangle]
#[inline(never)]
pub fn boxed_slice(graph: &Graph, i: usize) -> f32 {
    graph.ranks[i]
}

// Graph.root; Entry.age; Graph.visits
#[no_mangle]
#[inline(never)]
pub fn boxed_struct(graph: &Graph) -> u64 {
    graph.root.as_ref().map_or(0, |entry| entry.age) + graph.visits.get()
}

// Graph.shared (reference count)
#[no_mangle]
#[inline(never)]
pub fn reference_count(graph: &Graph) -> usize {
    Rc::strong_count(&graph.shared)
}

// Graph.shared[]; Graph.shared (length); Graph.shared (borrow flag)
#[no_mangle]
#[inline(never)]
pub fn shared_vector(graph: &Graph, i: usize) -> u16 {
    graph.shared.borrow()[i]
}

// Parser.text[]; Parser.text (length)
#[no_mangle]
#[inline(never)]
pub fn string_byte(parser: &Parser, i: usize) -> u8 {
    parser.text.as_bytes()[i]
}

// Parser.input[]; Parser.input (length)
#[no_mangle]
#[inline(never)]
pub fn slice_member(parser: &Parser, i: usize) -> u8 {
    parser.input[i]
}

// Parser.pending[]
#[no_mangle]
#[inline(never)]
pub fn deque_element(parser: &Parser, i: usize) -> u64 {
    parser.pending[i]
}

// Cache.index (control bytes); Cache.index (length); Cache.index[].0; Cache.index[].1.hits
#[no_mangle]
#[inline(never)]
pub fn hash_lookup(cache: &Cache, key: u64) -> u64 {
    cache.index.get(&key).map_or(0, |entry| entry.hits)
}

// Cache.index (control bytes); Cache.index[].1.age
#[no_mangle]
#[inline(never)]
pub fn hash_loop(cache: &Cache) -> u64 {
    cache.index.values().map(|entry| entry.age).sum()
}

// Cache.ordered (node); Cache.ordered (node).keys[]
#[no_mangle]
#[inline(never)]
pub fn tree_lookup(cache: &Cache, key: u64) -> bool {
    cache.ordered.contains_key(&key)
}

// TOTALS[]
#[no_mangle]
#[inline(never)]
pub fn global_array(i: u8) {
    unsafe { TOTALS[i as usize] += 1 }
}

// bytes[] in slice_parameter
#[no_mangle]
#[inline(never)]
pub fn slice_parameter(bytes: &[u8], i: usize) -> u8 {
    bytes[i]
}

// Parser.stack[]
#[no_mangle]
#[inline(never)]
pub fn followed_slice(values: &[i32], i: usize) -> i32 {
    values[i] + 1
}

#[no_mangle]
#[inline(never)]
pub fn calls_that(parser: &Parser, i: usize) -> i32 {
    followed_slice(&parser.stack, i) + 1
}

fn main() {
    black_box((vector_element as fn(_, _) -> _, vector_loop as fn(_) -> _, vector_pop as fn(_) -> _));
    black_box((nested_vectors as fn(_, _, _) -> _, tuple_element as fn(_, _) -> _, boxed_slice as fn(_, _) -> _));
    black_box((boxed_struct as fn(_) -> _, reference_count as fn(_) -> _, shared_vector as fn(_, _) -> _));
    black_box((string_byte as fn(_, _) -> _, slice_member as fn(_, _) -> _, deque_element as fn(_, _) -> _));
    black_box((hash_lookup as fn(_, _) -> _, hash_loop as fn(_) -> _, tree_lookup as fn(_, _) -> _));
    black_box((global_array as fn(_), slice_parameter as fn(_, _) -> _, calls_that as fn(_, _) -> _));
    black_box(&raw const TOTALS);
}
