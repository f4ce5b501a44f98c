//! Buffer assignment. A value goes straight to the caller's buffer if nothing still needs what is there,
//! and otherwise to a temporary one, which is used again after the value's last read.

use super::Lowering;
use crate::graph::{Expr, Operation};

impl Lowering<'_> {
    pub(super) fn temporary(&mut self, len: usize) -> usize {
        let (bound, lens) = (self.request.bound, &self.executable.temporaries);
        match self.free.iter().rposition(|buffer| lens[buffer - bound] == len) {
            Some(at) => self.free.remove(at),
            None => self.unshared(len),
        }
    }

    fn unshared(&mut self, len: usize) -> usize {
        self.executable.temporaries.push(len);
        self.request.bound + self.executable.temporaries.len() - 1
    }

    /// How many uses are still to come of the input in one of the caller's buffers.
    pub(super) fn uses_of_input(&self, buffer: usize) -> usize {
        self.inputs[buffer].map_or(0, |input| self.uses[input.index()])
    }

    /// Chooses the buffer for the result of a whole-tensor step.
    pub(super) fn place_result(&mut self, expr: Expr) -> usize {
        let (len, is_range) =
            (self.graph[expr].len(), matches!(self.graph[expr].operation, Operation::Arange));
        let is_open = |(value, buffer): &(Expr, usize)| *value == expr && self.uses_of_input(*buffer) == 0;
        let buffer = match self.stores.iter().position(is_open) {
            // A range is written once, when the frame is prepared, so it counts as never used up.
            _ if is_range => {
                self.uses[expr.index()] += 1;
                self.unshared(len)
            }
            Some(store) => {
                self.uses[expr.index()] -= 1;
                self.stores.remove(store).1
            }
            None => self.temporary(len),
        };
        (self.homes[expr.index()], self.is_computed[expr.index()]) = (Some(buffer), true);
        buffer
    }

    /// The buffer that holds a value, which is computed or copied there first if need be.
    pub(super) fn buffer_with(&mut self, expr: Expr) -> usize {
        if !self.is_computed[expr.index()] {
            self.compute(expr);
        }
        self.homes[expr.index()].unwrap_or_else(|| self.move_to_temporary(expr))
    }

    fn move_to_temporary(&mut self, expr: Expr) -> usize {
        let buffer = self.temporary(self.graph[expr].len());
        self.push_kernel(&[], &[(expr, buffer)]);
        *self.homes[expr.index()].insert(buffer)
    }

    pub(super) fn use_up(&mut self, expr: Expr) {
        self.uses[expr.index()] -= 1;
        self.free_if_unused(expr);
    }

    pub(super) fn free_if_unused(&mut self, expr: Expr) {
        if self.uses[expr.index()] == 0 {
            self.free.extend(self.homes[expr.index()].filter(|buffer| *buffer >= self.request.bound));
        }
    }

    /// Computes what is left, one kernel for each size of tensor, and then copies what could not go straight.
    pub(super) fn make_stores(&mut self) {
        let mut lens: Vec<_> = self.stores.iter().map(|(expr, _)| self.graph[*expr].len()).collect();
        lens.sort_unstable();
        lens.dedup();
        lens.retain(|_| !self.request.unfused);
        for len in lens {
            let values =
                self.stores.iter().map(|(expr, _)| *expr).filter(|expr| self.graph[*expr].len() == len);
            self.fuse(&values.collect::<Vec<_>>(), true);
        }
        self.request.kept.iter().for_each(|expr| _ = self.buffer_with(self.graph.source(*expr)));
        while !self.stores.is_empty() {
            let open = self.stores.iter().position(|(_, buffer)| self.uses_of_input(*buffer) == 0);
            let (expr, buffer) = self.stores.remove(open.unwrap_or(0));
            // Buffers that trade values need a third.
            if let Some(input) = self.inputs[buffer].take().filter(|_| open.is_none()) {
                self.move_to_temporary(input);
            }
            self.push_kernel(&[], &[(expr, buffer)]);
            self.use_up(expr);
        }
    }
}
