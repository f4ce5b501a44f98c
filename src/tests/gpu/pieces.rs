//! Work that is too much for one submit, or one invocation, is cut up and still adds up.

use super::*;
use crate::device::{Buffer, Counts, Device, Matrix};

/// Small whole numbers, whose sums are exact in any order.
fn whole_numbers(len: usize, pace: usize) -> Vec<f32> {
    (0..len).map(|at| (at % 1009 * pace % 1009 % 5) as f32 - 2.0).collect()
}

fn fetched(gpu: &Gpu, buffer: &Buffer) -> Vec<f64> {
    let download = buffer.download();
    pollster::block_on(gpu.settled());
    download.take().unwrap().into_f64()
}

/// Checks a spread of the product's entries by the definition, and gives the submits that it took.
fn checked_product(gpu: &mut Gpu, [rows, depth, columns]: [usize; 3]) -> f64 {
    let (a, b) = (whole_numbers(rows * depth, 389), whole_numbers(depth * columns, 211));
    let (left, right, mut product) =
        (Buffer::holding(&a, gpu), Buffer::holding(&b, gpu), gpu.alloc(rows * columns));
    let before = Counts::now().submits;
    gpu.matmul(Matrix::new(&left, rows, depth), Matrix::new(&right, depth, columns), &mut product);
    let found = fetched(gpu, &product);
    for at in (0..found.len()).rev().step_by(1 + found.len() * depth / 500_000) {
        let expected: f32 =
            (0..depth).map(|k| a[at / columns * depth + k] * b[k * columns + at % columns]).sum();
        assert_eq!(found[at], f64::from(expected), "entry {at} of {rows} × {depth} × {columns}");
    }
    Counts::now().submits - before
}

#[test]
fn a_product_is_exact_however_its_sums_are_cut() {
    let mut gpu = open();
    for shape in [[33, 531, 31], [2, 100_003, 3], [1501, 19, 1475], [65, 3, 40_001]] {
        checked_product(&mut gpu, shape);
    }
}

#[test]
fn a_large_product_goes_in_several_submits() {
    let mut gpu = open();
    // Each has more than twice the multiplications that a submit may hold.
    let shape = if gpu.is_software() { [700, 600, 700] } else { [1024, 4000, 4000] };
    assert!(checked_product(&mut gpu, shape) >= 3.0);
}

#[test]
fn long_sums_are_exact() {
    let mut gpu = open();
    for len in [1, 255, 4097, 1_300_001] {
        let values = whole_numbers(len, 389);
        let (source, mut total) = (Buffer::holding(&values, &mut gpu), Buffer::holding(&[7.0], &mut gpu));
        gpu.sum((&source, None), false, &mut total);
        gpu.sum((&source, Some(&source)), true, &mut total);
        assert_eq!(
            fetched(&gpu, &total),
            [values.iter().map(|value| f64::from(value + value * value)).sum::<f64>()]
        );
    }
    for [rows, columns] in [[3, 1000], [700, 17], [9001, 3]] {
        let values = whole_numbers(rows * columns, 211);
        let (source, sums) = (Buffer::holding(&values, &mut gpu), gpu.alloc(columns));
        gpu.sum_columns((source.on_gpu(), None), [rows, columns], false, sums.on_gpu());
        let sum =
            |column| values[column..].iter().step_by(columns).map(|value| f64::from(*value)).sum::<f64>();
        assert_eq!(fetched(&gpu, &sums), (0..columns).map(sum).collect::<Vec<_>>());
    }
}
