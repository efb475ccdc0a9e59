//! The bits of `rng_bit_generator`, as XLA lays out those of Threefry and Philox.
//!
//! A state is a key, and then a counter.

use itertools::Itertools;
use mlir_analyzer_interpreter::budget::room;
use mlir_analyzer_interpreter::{Call, Fault, Results, Tensor, count, many};
use mlir_analyzer_ir::Signedness;
use mlir_analyzer_ir::Type;
use mlir_analyzer_tensor::require;

pub(super) fn generate(call: &Call<'_>, shape: &[usize]) -> Results {
    let state = call.tensor(0)?;
    let element =
        call.op.result(1).ok_or_else(|| Fault::trap("the output is missing"))?.ty().element();
    let word = Type::integer(64, Signedness::Unsigned);
    let pairs = if state.element().width() == Some(32) {
        vec![state.len() / 2, 2]
    } else {
        vec![state.len()]
    };
    let mut words = state.reshape(&pairs)?.bitcast(word)?.expanded()?.stored_bits();
    require!(
        matches!(words.len(), 2 | 3),
        "the state must have 2 or 3 words of 64 bits, not {}",
        words.len()
    );
    let (width, total) = (element.width().ok_or_else(|| state.wrong_type())?, room(count(shape)?)?);
    let mut bits = match call.text("rng_algorithm") {
        "THREE_FRY" => three_fry_bits(&mut words, shape, width > 32),
        // XLA's default, on a CPU.
        _ => philox_bits(&mut words, total, width > 32),
    };
    bits.iter_mut().for_each(|it| *it &= u64::MAX >> (64 - width.clamp(1, 64)));
    let next = Tensor::from_bits(word, &[words.len()], words)?.bitcast(state.element())?;
    many([next.reshape(state.shape())?, Tensor::from_bits(element, shape, bits)?])
}

fn halves(word: u64) -> [u32; 2] {
    [word as u32, (word >> 32) as u32]
}

fn whole(low: u32, high: u32) -> u64 {
    u64::from(high) << 32 | u64::from(low)
}

fn three_fry_bits(state: &mut [u64], shape: &[usize], is_wide: bool) -> Vec<u64> {
    let (key, start, total) = (halves(state[0]), state[1], shape.iter().product::<usize>());
    let block = |at: usize| three_fry(key, halves(start.wrapping_add(at as u64)));
    if is_wide || total == 0 {
        state[1] = start.wrapping_add(total as u64);
        return (0..total).map(block).map(|[low, high]| whole(low, high)).collect();
    }
    // The halves of a block are neighbours along the first even axis, or else the first longest.
    let longest = || (0..shape.len()).rev().max_by_key(|&axis| shape[axis]);
    let axis = shape.iter().position(|size| size % 2 == 0).or_else(longest);
    let (size, inner) =
        axis.map_or((1, 1), |axis| (shape[axis], shape[axis + 1..].iter().product()));
    state[1] = start.wrapping_add((total / size * size.div_ceil(2)) as u64);
    let element = |at: usize| {
        let (outer, index) = (at / inner / size, at / inner % size);
        block((outer * size.div_ceil(2) + index / 2) * inner + at % inner)[index % 2].into()
    };
    (0..total).map(element).collect()
}

/// Threefry-2x32, of 20 rounds.
fn three_fry(key: [u32; 2], counter: [u32; 2]) -> [u32; 2] {
    const ROTATIONS: [[u32; 4]; 2] = [[13, 15, 26, 6], [17, 29, 16, 24]];
    let keys = [key[0], key[1], key[0] ^ key[1] ^ 0x1BD1_1BDA];
    let [mut a, mut b] = [0, 1].map(|at| counter[at].wrapping_add(key[at]));
    for group in 1..=5 {
        for rotation in ROTATIONS[(group - 1) % 2] {
            a = a.wrapping_add(b);
            b = b.rotate_left(rotation) ^ a;
        }
        a = a.wrapping_add(keys[group % 3]);
        b = b.wrapping_add(keys[(group + 1) % 3]).wrapping_add(group as u32);
    }
    [a, b]
}

fn philox_bits(state: &mut [u64], total: usize, is_wide: bool) -> Vec<u64> {
    // Without a third word, the key is also the counter's upper half.
    let (key, start) =
        (halves(state[0]), u128::from(state[2 % state.len()]) << 64 | u128::from(state[1]));
    let blocks = total.div_ceil(if is_wide { 2 } else { 4 }) as u128;
    let end = start.wrapping_add(blocks);
    state[1..].iter_mut().zip([end as u64, (end >> 64) as u64]).for_each(|(word, new)| *word = new);
    let words = (0..blocks).flat_map(|at| philox(key, start.wrapping_add(at)));
    match is_wide {
        true => words.tuples().map(|(low, high)| whole(low, high)).take(total).collect(),
        false => words.map(u64::from).take(total).collect(),
    }
}

/// Philox-4x32, of 10 rounds.
fn philox(mut key: [u32; 2], counter: u128) -> [u32; 4] {
    let mut x = [0, 32, 64, 96].map(|shift| (counter >> shift) as u32);
    for _ in 0..10 {
        let [a, b] =
            [(x[0], 0xD251_1F53), (x[2], 0xCD9E_8D57)].map(|(x, by)| halves(u64::from(x) * by));
        x = [b[1] ^ x[1] ^ key[0], b[0], a[1] ^ x[3] ^ key[1], a[0]];
        key = [key[0].wrapping_add(0x9E37_79B9), key[1].wrapping_add(0xBB67_AE85)];
    }
    x
}
