//! Fusion: elementwise nodes of one size become one kernel, which passes over memory once.

use super::Lowering;
use crate::device::{Kernel, Load};
use crate::graph::{Expr, Operation, Step};
use crate::lane::Op;

impl Lowering<'_> {
    pub(super) fn compute(&mut self, expr: Expr) {
        self.fuse(&[expr], false);
    }

    /// Computes `targets`, which have one size. With `copies`, the kernel also makes stores of earlier values.
    pub(super) fn fuse(&mut self, targets: &[Expr], copies: bool) {
        let Some(len) = targets.first().map(|target| self.graph[*target].len()) else { return };
        let (mut is_member, mut wanted, mut scalars) =
            (vec![false; self.uses.len()], targets.to_vec(), Vec::new());
        let mut members = Vec::new();
        while let Some(expr) = wanted.pop() {
            if self.graph[expr].len() != len {
                scalars.push(expr);
            } else if !self.is_computed[expr.index()]
                && !std::mem::replace(&mut is_member[expr.index()], true)
            {
                members.push(expr);
                wanted.extend_from_slice(&self.reads[expr.index()]);
            }
        }
        scalars.retain(|scalar| !self.is_computed[scalar.index()]);
        self.fuse(&scalars, false);

        // What follows from the members alone joins them, so that they need not be stored for it.
        let mut unvisited = if self.request.unfused { Vec::new() } else { members.clone() };
        while let Some(member) = unvisited.pop() {
            for &reader in &self.readers[member.index()] {
                let is_at_hand = |read: &Expr| is_member[read.index()] || self.is_computed[read.index()];
                if self.reads[reader.index()].iter().all(is_at_hand)
                    && self.is_elementwise(reader)
                    && self.graph[reader].len() == len
                    && !std::mem::replace(&mut is_member[reader.index()], true)
                {
                    members.push(reader);
                    unvisited.push(reader);
                }
            }
        }
        members.sort_unstable();
        self.emit(&members, if copies { targets } else { &[] });
    }

    /// The stores that a kernel can make. It loads before it stores, so it may overwrite what only it reads.
    fn direct_stores(&self, members: &[Expr], copies: &[Expr], reads: &[Expr]) -> Vec<(Expr, usize)> {
        let is_at_hand = |expr: &Expr| {
            members.binary_search(expr).is_ok() || copies.contains(expr) && self.is_computed[expr.index()]
        };
        let mut stores = self.stores.clone();
        stores.retain(|(expr, _)| !self.request.unfused && is_at_hand(expr));
        loop {
            let is_blocked = |(_, buffer): &(Expr, usize)| {
                let uses = reads.iter().chain(stores.iter().map(|(expr, _)| expr));
                uses.filter(|expr| Some(**expr) == self.inputs[*buffer]).count() < self.uses_of_input(*buffer)
            };
            let Some(blocked) = stores.iter().position(is_blocked) else { return stores };
            stores.remove(blocked);
        }
    }

    /// Makes one kernel of `members`, or several where one would pass WebGPU's limits.
    fn emit(&mut self, members: &[Expr], copies: &[Expr]) {
        let mut reads: Vec<_> =
            members.iter().flat_map(|member| self.reads[member.index()].clone()).collect();
        reads.sort_unstable();
        let mut stores = self.direct_stores(members, copies, &reads);
        let read_count =
            |expr: &Expr| reads.partition_point(|it| it <= expr) - reads.partition_point(|it| it < expr);
        let mut outlasting = members.to_vec();
        outlasting.retain(|expr| self.uses[expr.index()] > read_count(expr));
        let needs_temporary = |expr: &Expr, stores: &[(Expr, usize)]| stores.iter().all(|(it, _)| it != expr);

        let mut loaded: Vec<_> = reads.iter().chain(stores.iter().map(|(expr, _)| expr)).copied().collect();
        loaded.sort_unstable();
        loaded.dedup();
        let coefficients = loaded.iter().filter(|expr| self.graph[**expr].on_host).count();
        let homes: Vec<_> = loaded.iter().filter_map(|expr| self.homes[expr.index()]).collect();
        let buffers = homes.len()
            + stores.iter().filter(|(_, buffer)| !homes.contains(buffer)).count()
            + outlasting.iter().filter(|expr| needs_temporary(expr, &stores)).count();
        if self.request.for_gpu && !Kernel::fits_gpu(buffers, coefficients) {
            if members.len() > 1 {
                let (earlier, later) = members.split_at(members.len() / 2);
                self.emit(earlier, &[]);
                return self.emit(later, copies);
            }
            stores.clear();
        }

        let mut writes = stores.clone();
        // The kernel may write a temporary buffer that it is the last to read.
        reads.iter().for_each(|read| self.use_up(*read));
        for expr in outlasting.into_iter().filter(|expr| needs_temporary(expr, &stores)) {
            writes.push((expr, self.temporary(self.graph[expr].len())));
        }
        if writes.is_empty() {
            return;
        }
        self.push_kernel(members, &writes);
        members.iter().for_each(|member| self.is_computed[member.index()] = true);
        for (expr, buffer) in writes.iter().filter(|(expr, _)| members.contains(expr)) {
            self.homes[expr.index()] = Some(*buffer);
        }
        self.stores.retain(|store| !stores.contains(store));
        stores.iter().for_each(|(expr, _)| self.use_up(*expr));
        if self.request.unfused && !self.request.rounded.is_empty() && self.takes_run_format(members[0]) {
            self.push(Step::Round(writes[0].1));
        }
    }

    /// Not so a single value made from a reduction, or work that a rule does in a format of its own.
    fn takes_run_format(&self, expr: Expr) -> bool {
        let graph = self.graph;
        let is_cast =
            |expr: Expr| matches!(graph[expr].operation, Operation::Apply(Op::RoundBf16 | Op::RoundF32));
        let needed = graph.needed(&[expr], &is_cast);
        let inputs = graph
            .exprs()
            .filter(|it| needed[it.index()] && matches!(graph[*it].operation, Operation::Input(_)));
        let least_rank = inputs.map(|input| graph[input].shape.len().min(1)).max();
        least_rank.is_some_and(|rank| graph[expr].shape.len() >= rank)
    }

    /// Adds the step that computes `members` and writes each value to its buffer.
    pub(super) fn push_kernel(&mut self, members: &[Expr], writes: &[(Expr, usize)]) {
        let (graph, len) = (self.graph, self.graph[writes[0].0].len());
        let values: Vec<_> = writes.iter().map(|(expr, _)| *expr).collect();
        let mut loaded: Vec<_> =
            members.iter().flat_map(|member| &self.reads[member.index()]).chain(&values).collect();
        loaded.retain(|expr| {
            members.binary_search(expr).is_err() && !matches!(graph[**expr].operation, Operation::Constant(_))
        });
        loaded.sort_unstable();
        loaded.dedup();

        let mut operands = Vec::new();
        let mut operand = |buffer: usize| {
            operands.iter().position(|it| *it == buffer).unwrap_or_else(|| {
                operands.push(buffer);
                operands.len() - 1
            })
        };
        let stores = writes.iter().map(|(_, buffer)| operand(*buffer)).collect();
        let load = |expr: &&Expr| match self.homes[expr.index()].filter(|_| !graph[**expr].on_host) {
            None => Load::Coefficient(self.coefficient(**expr)),
            Some(buffer) if graph[**expr].len() == len => Load::Each(operand(buffer)),
            Some(buffer) => Load::Only(operand(buffer)),
        };
        let loads = loaded.iter().map(load).collect();
        let program = graph.program_from(&values, &|expr| loaded.binary_search(&&expr).ok());
        // A copy of an earlier value is always made.
        let copies = values.iter().any(|value| members.binary_search(value).is_err());
        let conditions = if copies { Vec::new() } else { self.shared_conditions(members) };
        let conditions = conditions.into_iter().map(|condition| self.location_of(condition)).collect();
        let step = Step::Map { kernel: Kernel::new(program, loads, stores), operands };
        self.executable.steps.push((step, conditions));
    }
}
