//! Turns every panic into a bare trap, and removes the code and data that would have worded it.
//!
//! Every check stays. Rust's own way to do this, `panic = "immediate-abort"`, needs a nightly compiler.

use std::collections::HashSet;
use walrus::ir::*;
use walrus::{ConstExpr, DataKind, FunctionId, LocalFunction, Module};

/// Only a panic's message shows these. They stay in the table of functions, so nothing else finds them unused.
const DEBUG_PRINTERS: [&str; 2] =
    ["<char as core::fmt::Debug>::fmt", "<core::ops::range::Range<usize> as core::fmt::Debug>::fmt"];

pub fn strip(module: &mut Module) {
    for function in module.funcs.iter_mut() {
        let name = function.name.as_deref().unwrap_or("");
        if DEBUG_PRINTERS.iter().any(|printer| plain(name).starts_with(printer)) {
            let body = function.kind.unwrap_local_mut();
            body.block_mut(body.entry_block()).instrs = vec![(Unreachable {}.into(), Default::default())];
        }
    }
    let panicking = module.funcs.iter_local().filter(|(_, function)| never_returns(function));
    let mut traps = Traps(panicking.map(|(id, _)| id).collect());
    for (_, function) in module.funcs.iter_local_mut() {
        dfs_pre_order_mut(&mut traps, function, function.entry_block());
    }
    blank_locations(module);
    walrus::passes::gc::run(module);
}

/// A symbol without the hashes in brackets that follow its crates' names.
fn plain(name: &str) -> String {
    name.split(['[', ']']).step_by(2).collect()
}

/// Whether it ends in a trap, and nothing leaves it before that.
fn never_returns(function: &LocalFunction) -> bool {
    struct Exits(InstrSeqId, bool);
    impl Visitor<'_> for Exits {
        fn visit_instr(&mut self, instr: &Instr, _: &InstrLocId) {
            self.1 |= match instr {
                Instr::Br(Br { block }) | Instr::BrIf(BrIf { block }) => *block == self.0,
                Instr::BrTable(table) => table.default == self.0 || table.blocks.contains(&self.0),
                _ => instr.is_return() || instr.is_return_call() || instr.is_return_call_indirect(),
            };
        }
    }
    let entry = function.entry_block();
    let mut exits = Exits(entry, false);
    dfs_in_order(&mut exits, function, entry);
    !exits.1 && function.block(entry).last().is_some_and(|(last, _)| last.is_unreachable())
}

/// Puts a trap in the place of each call to one of these functions, and of the arithmetic for its arguments.
struct Traps(HashSet<FunctionId>);

impl VisitorMut for Traps {
    fn start_instr_seq_mut(&mut self, block: &mut InstrSeq) {
        let panics = |instr: &Instr| matches!(instr, Instr::Call(call) if self.0.contains(&call.func));
        let Some(call) = block.iter().position(|(instr, _)| panics(instr)) else { return };
        let kept =
            block[..call].iter().rposition(|(instr, _)| !goes_straight_on(instr)).map_or(0, |at| at + 1);
        block.truncate(kept);
        block.push((Unreachable {}.into(), Default::default()));
    }
}

/// What these store does not matter, since an instance is thrown away after a trap.
fn goes_straight_on(instr: &Instr) -> bool {
    use Instr::*;
    matches!(
        instr,
        Const(_) | LocalGet(_) | LocalSet(_) | LocalTee(_) | Load(_) | Store(_) | Unop(_) | Binop(_)
    )
}

/// A `Location` is four words: the address and length of a source file's name, a line and a column.
fn blank_locations(module: &mut Module) {
    for id in module.data.iter().map(|data| data.id()).collect::<Vec<_>>() {
        let data = module.data.get_mut(id);
        let DataKind::Active { offset: ConstExpr::Value(Value::I32(base)), .. } = data.kind else {
            continue;
        };
        let bytes = data.value.clone();
        let word = |at: usize| u32::from_le_bytes(std::array::from_fn(|byte| bytes[at + byte])) as usize;
        for at in (0..bytes.len().saturating_sub(15)).step_by(4) {
            let Some(start) = word(at).checked_sub(base as usize) else { continue };
            let name = start..start + word(at + 4);
            let is_file = |name: &[u8]| name.ends_with(b".rs") && name.iter().all(|byte| *byte >= b' ');
            if bytes.get(name.clone()).is_some_and(is_file) {
                data.value[name].fill(0);
                data.value[at..at + 16].fill(0);
            }
        }
    }
}
