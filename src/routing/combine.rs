//! `moe_token_unpermute`: each token's rows, weighted and summed.

use super::operand::{Operand, read_all};
use crate::device::{Buffer, Placement};
use crate::error::Result;
use crate::input::{Field, Range, Tensor, TensorInput};
use crate::limits;

/// The operator's arguments, checked.
pub struct Combine {
    rows: Operand,
    row_of_slot: Vec<f32>,
    gates: Vec<f32>,
    tokens: usize,
}

impl Combine {
    pub fn read(field: &Field) -> Result<Self> {
        field.only(&["permuted_tokens", "sorted_indices", "probs"])?;
        let rows = Operand::read_rows(&field.get("permuted_tokens"))?;
        let index = TensorInput::read(&field.get("sorted_indices"))?;
        index.expect_rank(1)?;
        let slots = limits::ROUTING_SLOTS.check(index.len() as f64, &index.path)?;
        // In Active mode the index points past the rows that were produced.
        let allowed = Range::closed(-1.0, (rows.rows().max(slots) - 1) as f64);
        let row_of_slot: Vec<_> = index.to_i32()?.into_iter().map(|row| row as f32).collect();
        if let Some(at) = row_of_slot.iter().position(|row| allowed.check((*row).into(), "").is_err()) {
            allowed.check(row_of_slot[at].into(), &index.path_of(at))?;
        }
        let probs = match field.get("probs").given() {
            Some(probs) => TensorInput::read(&probs)?,
            None => TensorInput::listed(vec![1.0; slots], &[slots, 1], &index.path),
        };
        probs.expect_rank(2)?;
        let (tokens, gates) = (probs.shape[0], Operand::read(&probs)?.values);
        index.expect_shape(&[gates.len()])?;
        limits::TENSOR_VALUES.check(tokens as f64 * rows.width() as f64, &index.path)?;
        Ok(Self { rows, row_of_slot, gates, tokens })
    }

    pub async fn run(self, placement: &Placement) -> Result<Tensor> {
        let (mut device, width) = (placement.device(), self.rows.width());
        let [rows, row_of_slot, gates] = [&self.rows.values, &self.row_of_slot, &self.gates]
            .map(|values| Buffer::holding(values, device.as_mut()));
        let mut sums = device.alloc(self.tokens * width);
        placement.routing().combine([&rows, &row_of_slot, &gates], width, &mut sums);
        let [sums] = read_all(placement, [&sums]).await?;
        Ok(self.rows.result(sums, &[self.tokens, width]))
    }
}
