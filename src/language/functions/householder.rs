//! QR by Householder reflections. nalgebra's own QR makes R's diagonal positive, and PyTorch has LAPACK's signs.
//! It takes eight columns at a time, which vectorises, and keeps them in the first cache for all the reflections.

use crate::lane::F64x2;

const WIDTH: usize = 8;

/// Eight columns of a matrix, row by row.
type Panel = Vec<[f64; WIDTH]>;
/// A shape, and its values row by row.
type Input<'a> = (&'a [usize], &'a [f64]);

/// Its `normal` has a length of √2, and is zero above row `first`.
struct Reflection {
    first: usize,
    normal: Vec<f64>,
}

impl Reflection {
    /// The one that clears a column below row `first`. None if there is nothing to clear.
    fn clearing(panel: &Panel, first: usize) -> Option<Self> {
        let mut normal: Vec<_> = panel[first..].iter().map(|row| row[first % WIDTH]).collect();
        // Scaling keeps the squares within range.
        let scale = normal.iter().fold(f64::MIN_POSITIVE, |most, value| value.abs().max(most));
        normal.iter_mut().for_each(|value| *value /= scale);
        let below: f64 = normal[1..].iter().map(|value| value * value).sum();
        let length = (normal[0] * normal[0] + below).sqrt().copysign(normal[0]);
        normal[0] += length;
        let norm = (length * normal[0]).sqrt();
        normal.iter_mut().for_each(|value| *value /= norm);
        (below != 0.0).then(|| Self { first, normal: [vec![0.0; first], normal].concat() })
    }
}

/// Applies reflections in turn. One pass over the panel finishes each and measures the columns along the next.
#[inline(never)]
fn reflect(panel: &mut Panel, reflections: &mut dyn Iterator<Item = &Reflection>) {
    let (mut latest, mut along) = (None::<&Reflection>, [F64x2::splat(0.0); WIDTH / 2]);
    loop {
        let next = reflections.next();
        let (Some(this), Some(next)) = (latest.or(next), next.or(latest)) else { return };
        let (first, mut measured) = (this.first.min(next.first), [F64x2::splat(0.0); WIDTH / 2]);
        let rows = &mut panel[first..];
        let (normal, next_normal) =
            (&this.normal[first..][..rows.len()], &next.normal[first..][..rows.len()]);
        for at in 0..rows.len() {
            let (back, on) = (F64x2::splat(-normal[at]), F64x2::splat(next_normal[at]));
            let pairs = rows[at].as_chunks_mut().0;
            for pair in 0..WIDTH / 2 {
                let reflected = F64x2::load(&pairs[pair]).plus_product(along[pair], back);
                reflected.store(&mut pairs[pair]);
                measured[pair] = measured[pair].plus_product(reflected, on);
            }
        }
        if latest.is_some_and(|latest| std::ptr::eq(latest, next)) {
            return;
        }
        (latest, along) = (Some(next), measured);
    }
}

/// The reflections, and the matrix after them, whose upper triangle is R. Unless every value is finite, all are NaN.
fn factorise((shape, values): Input) -> (Vec<Reflection>, Vec<Panel>) {
    let (rows, columns, is_finite) = (shape[0], shape[1], values.iter().all(|value| value.is_finite()));
    let (mut reflections, mut panels) = (Vec::<Reflection>::new(), Vec::new());
    for start in (0..columns).step_by(WIDTH) {
        let (mut panel, count) = (vec![[f64::NAN; WIDTH]; rows], WIDTH.min(columns - start));
        for (row, values) in panel.iter_mut().zip(values.chunks_exact(columns)).filter(|_| is_finite) {
            row[..count].copy_from_slice(&values[start..][..count]);
        }
        reflect(&mut panel, &mut reflections.iter());
        for first in start..rows.min(start + count) {
            let clearing = Reflection::clearing(&panel, first);
            reflect(&mut panel, &mut clearing.iter());
            reflections.extend(clearing);
        }
        panels.push(panel);
    }
    (reflections, panels)
}

fn row_major(panels: &[Panel], [rows, columns]: [usize; 2]) -> Vec<f64> {
    let mut values = Vec::with_capacity(rows * columns + WIDTH);
    for row in 0..rows {
        panels.iter().for_each(|panel| values.extend(panel[row]));
        values.truncate((row + 1) * columns);
    }
    values
}

pub fn q(input @ (shape, _): Input) -> Vec<f64> {
    let (rows, depth, reflections) = (shape[0], shape[0].min(shape[1]), factorise(input).0);
    let panel_from = |start: usize| {
        let mut panel = vec![[0.0; WIDTH]; rows];
        (start..depth.min(start + WIDTH)).for_each(|at| panel[at][at - start] = 1.0);
        // Later reflections leave these columns of the identity as they are.
        let mut reaching = reflections.iter().rev().filter(|reflection| reflection.first < start + WIDTH);
        reflect(&mut panel, &mut reaching);
        panel
    };
    row_major(&(0..depth).step_by(WIDTH).map(panel_from).collect::<Vec<_>>(), [rows, depth])
}

pub fn r(input @ (shape, _): Input) -> Vec<f64> {
    let mut values = row_major(&factorise(input).1, [shape[0].min(shape[1]), shape[1]]);
    values.chunks_exact_mut(shape[1]).enumerate().for_each(|(row, values)| values[..row].fill(0.0));
    values
}
