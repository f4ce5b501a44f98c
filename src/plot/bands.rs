//! One curve for all of a run's seeds: their median, in a band from the lowest to the highest.

use super::chart::{Chart, Part, Source, cut_escape};
use crate::experiment::Span;
use crate::experiment::results::median;

/// Where a seed counts once it has diverged.
#[derive(Clone, Copy)]
pub(super) enum Worse {
    /// A loss, and whether its scale is logarithmic.
    Higher {
        log: bool,
    },
    Lower,
}

/// The median curve, then the lowest and the highest. The median ends once half the seeds have diverged.
fn combined(seeds: &[&Source], worst: f64) -> [Vec<Span>; 3] {
    let mut curves = [(); 3].map(|()| Vec::new());
    // A seed that has just been added is still catching up, and the others wait for it.
    let last = |seed: &&&Source| seed.spans.last().map(|span| span.step as u32);
    let going = seeds.iter().filter(|seed| !seed.escaped).min_by_key(last);
    let Some(leader) = going.or_else(|| seeds.iter().max_by_key(last)) else { return curves };
    for Span { step, .. } in &leader.spans {
        let value_of = |Source { spans, escaped, .. }: &&Source| {
            match spans.binary_search_by(|span| span.step.total_cmp(step)) {
                Ok(at) => Some(Some(spans[at].value).filter(|value| value.is_finite()).unwrap_or(worst)),
                // A seed that was resumed from a file has no curve before that.
                Err(at) => (*escaped && at == spans.len()).then_some(worst),
            }
        };
        let values: Vec<_> = seeds.iter().filter_map(value_of).collect();
        let finite = values.iter().copied().filter(|value| value.is_finite());
        let ends = [f64::min, f64::max].map(|end| finite.clone().fold(f64::NAN, end));
        let middle = median(values);
        if middle.is_finite() {
            let points = [middle, ends[0], ends[1]].map(|value| Span::point(*step, value));
            curves.iter_mut().zip(points).for_each(|(curve, point)| curve.push(point));
        }
    }
    curves
}

/// Each seed has the same list of curves. With several, a main curve gets a band, and single batches are left out.
pub(super) fn over_seeds(mut seeds: Vec<Vec<Source>>, worse: Worse) -> Vec<Source> {
    if seeds.len() < 2 {
        return seeds.pop().unwrap_or_default();
    }
    if let Worse::Higher { log } = worse {
        for Source { spans, .. } in seeds.iter_mut().flatten().filter(|source| source.escaped) {
            let inside = cut_escape(spans, log);
            spans.truncate(inside);
        }
    }
    let worst = if matches!(worse, Worse::Lower) { f64::NEG_INFINITY } else { f64::INFINITY };
    let mut sources = Vec::new();
    for (index, &Source { run, part, .. }) in seeds[0].iter().enumerate() {
        let [middle, low, high] = match part {
            Part::Batch => continue,
            _ => combined(&Vec::from_iter(seeds.iter().map(|curves| &curves[index])), worst),
        };
        let source = |(part, spans)| Source { run, part, spans, escaped: false };
        if matches!(part, Part::Main) {
            sources.extend([(Part::Low, low), (Part::High, high)].map(source));
        }
        sources.push(source((part, middle)));
    }
    sources
}

impl Chart {
    /// Joins the two edges of each band into one shape, out along the lower and back along the upper.
    pub(super) fn with_bands(mut self) -> Self {
        for at in 1..self.series.len() {
            if matches!(self.series[at].part, Part::High) {
                let upper = std::mem::take(&mut self.series[at].path);
                let shape = &mut self.series[at - 1].path;
                for point in upper.rsplit(['M', 'L']).filter(|point| !point.is_empty()) {
                    shape.push(if shape.is_empty() { 'M' } else { 'L' });
                    shape.push_str(point);
                }
            }
        }
        self
    }
}
