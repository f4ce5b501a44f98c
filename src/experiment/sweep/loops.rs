//! Cutting a step into loops over a block's vectors: up to the rule's roots, the rest of the update,
//! and the surface at the new point.
//!
//! A processor overlaps only as many turns of a loop as fit its queues. As one loop, a step is a
//! chain too long to overlap, and takes three times as long.

use crate::lane::{Instruction, Op, Program};

const LOOPS: usize = 3;

/// Where a loop gets an instruction's value.
#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Unused,
    Computed,
    /// An earlier loop stored it in this channel.
    Channel(usize),
    /// An earlier loop left it in this spare row.
    Carried(usize),
}

pub struct Loop {
    /// One for each instruction.
    pub sources: Vec<Source>,
    /// Those that it stores, after all its loads.
    pub channels: Vec<usize>,
    /// The instructions that it leaves for a later loop, each with its spare row.
    pub carries: Vec<(usize, usize)>,
}

fn operands(instruction: &Instruction) -> impl Iterator<Item = usize> {
    let all = if let Instruction::Apply(_, operands) = instruction { &operands[..] } else { &[] };
    all.iter().map(|operand| *operand as usize)
}

/// The instructions that `wanted` need, short of what lies behind those that are `known`.
fn needed(step: &Program, wanted: impl Iterator<Item = usize>, known: impl Fn(usize) -> bool) -> Vec<bool> {
    let mut needed = vec![false; step.instructions.len()];
    wanted.for_each(|index| needed[index] = true);
    for (index, instruction) in step.instructions.iter().enumerate().rev() {
        if needed[index] && !known(index) {
            operands(instruction).for_each(|operand| needed[operand] = true);
        }
    }
    needed
}

/// `measured` are the surface's channels. Only an instruction that `is_own` differs from lane to
/// lane; any other is cheap to have again.
pub fn cut(step: &Program, measured: &[usize], is_own: &[bool]) -> Vec<Loop> {
    let (count, channels) = (step.instructions.len(), 0..step.outputs.len());
    let output = |channel: usize| step.outputs[channel] as usize;
    let is_root =
        |index: usize| is_own[index] && matches!(step.instructions[index], Instruction::Apply(Op::Sqrt, _));
    let mut follows_root = vec![false; count];
    for (index, instruction) in step.instructions.iter().enumerate() {
        follows_root[index] = operands(instruction).any(|operand| is_root(operand) || follows_root[operand]);
    }
    let loop_of =
        |channel| if measured.contains(&channel) { 2 } else { usize::from(follows_root[output(channel)]) };
    let in_update = needed(step, channels.clone().filter(|it| loop_of(*it) < 2).map(output), |_| false);
    let first_roots =
        (0..count).filter(|index| in_update[*index] && is_root(*index) && !follows_root[*index]);

    // For each instruction, the loop after which it cannot be had again: it was computed there,
    // or it is a channel's old value, which was overwritten there.
    let mut made_in = vec![LOOPS; count];
    let (mut loops, mut spare_rows): (Vec<Loop>, Vec<usize>) = (Vec::new(), Vec::new());
    for turn in 0..LOOPS {
        let stored: Vec<_> = channels.clone().filter(|channel| loop_of(*channel) == turn).collect();
        let wanted = stored.iter().copied().map(output).chain(first_roots.clone().filter(|_| turn == 0));
        let needed = needed(step, wanted, |index| made_in[index] < turn);
        let mut sources = vec![Source::Unused; count];
        for (index, instruction) in step.instructions.iter().enumerate() {
            let channel =
                channels.clone().find(|channel| output(*channel) == index && loop_of(*channel) < turn);
            sources[index] = match channel {
                _ if !needed[index] => Source::Unused,
                _ if made_in[index] >= turn => Source::Computed,
                Some(channel) => Source::Channel(channel),
                None => Source::Carried(spare_rows.iter().position(|it| *it == index).unwrap_or_else(|| {
                    let earlier = &mut loops[made_in[index]];
                    earlier.sources[index] = Source::Computed;
                    earlier.carries.push((index, spare_rows.len()));
                    spare_rows.push(index);
                    spare_rows.len() - 1
                })),
            };
            let is_spent = match *instruction {
                Instruction::Input(channel) => stored.contains(&(channel as usize)),
                _ => is_own[index] && sources[index] == Source::Computed,
            };
            if is_spent {
                made_in[index] = turn;
            }
        }
        loops.push(Loop { sources, channels: stored, carries: Vec::new() });
    }
    loops.retain(|it| !it.channels.is_empty() || !it.carries.is_empty());
    loops
}
