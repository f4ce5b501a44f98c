//! QR by Householder reflections. nalgebra's own QR makes R's diagonal positive, and PyTorch has LAPACK's signs.
//! It takes eight columns at a time, which vectorises, and keeps them in the first cache for all the reflections.

const WIDTH: usize = 8;

/// Eight columns of a matrix, row by row.
type Panel = Vec<[f64; WIDTH]>;
/// A shape, and its values row by row.
type Input<'a> = (&'a [usize], &'a [f64]);

/// It acts on the rows from `first` on. Its `normal` has a length of √2.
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
        (below != 0.0).then_some(Self { first, normal })
    }

    #[inline(never)]
    fn apply(&self, panel: &mut Panel) {
        let (rows, mut along) = (&mut panel[self.first..][..self.normal.len()], [0.0; WIDTH]);
        for (at, row) in rows.iter().enumerate() {
            for column in 0..WIDTH {
                along[column] += row[column] * self.normal[at];
            }
        }
        for (at, row) in rows.iter_mut().enumerate() {
            for column in 0..WIDTH {
                row[column] -= along[column] * self.normal[at];
            }
        }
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
        reflections.iter().for_each(|reflection| reflection.apply(&mut panel));
        for first in start..rows.min(start + count) {
            reflections.extend(Reflection::clearing(&panel, first).inspect(|it| it.apply(&mut panel)));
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
        let reaching = reflections.iter().rev().filter(|reflection| reflection.first < start + WIDTH);
        reaching.for_each(|reflection| reflection.apply(&mut panel));
        panel
    };
    row_major(&(0..depth).step_by(WIDTH).map(panel_from).collect::<Vec<_>>(), [rows, depth])
}

pub fn r(input @ (shape, _): Input) -> Vec<f64> {
    let mut values = row_major(&factorise(input).1, [shape[0].min(shape[1]), shape[1]]);
    values.chunks_exact_mut(shape[1]).enumerate().for_each(|(row, values)| values[..row].fill(0.0));
    values
}
