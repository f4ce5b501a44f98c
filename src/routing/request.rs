//! The operator's arguments, checked: types first, then shapes, then ranges.

use super::capacity_for;
use super::operand::rounded_values;
use super::router::{self, Router};
use super::stack;
use crate::error::{Code, Result};
use crate::input::{Field, Range, TensorInput, Value};
use crate::lane::Dtype;
use crate::limits;
use serde::Serialize;

const INTEGERS: [&str; 5] =
    ["active_num", "expert_capacity", "expert_num", "drop_pad_mode", "expert_tokens_count_or_cumsum_flag"];
const FACTOR: &str = "capacity_factor";
const BEFORE_FLAG: &str = "expert_tokens_before_capacity_flag";

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    Dropless,
    Active,
    DropPad,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Counts {
    Plain,
    RunningSum,
}

pub struct Request {
    /// Tokens × width.
    pub x: Vec<f32>,
    pub dtype: Dtype,
    pub width: usize,
    /// Tokens × choices.
    pub ids: Vec<i32>,
    pub choices: usize,
    pub(super) largest_id: u32,
    pub mode: Mode,
    pub experts: usize,
    /// Zero unless the mode is Drop/Pad.
    pub capacity: usize,
    /// In `expanded_x`.
    pub rows: usize,
    pub(super) counts: Option<Counts>,
    /// Where a scene gives logits.
    pub router: Option<Router>,
}

impl Request {
    pub fn from_arguments(arguments: &Field) -> Result<Self> {
        Self::read(arguments, false)
    }

    /// A scene may leave out `x`, the number of experts and the capacity, and may give logits for the ids.
    pub fn from_scene(problem: &Field) -> Result<Self> {
        Self::read(problem, true)
    }

    fn read(field: &Field, in_scene: bool) -> Result<Self> {
        let scene_keys =
            if in_scene { [&["kind", FACTOR, stack::KEY][..], &router::KEYS].concat() } else { Vec::new() };
        field.only(&[&["x", "expert_idx", BEFORE_FLAG][..], &INTEGERS, &scene_keys].concat())?;
        let (router, idx) = match Router::read(field)? {
            Some((router, idx)) => (Some(router), idx),
            None if in_scene => (None, stack::picked(&field.get("expert_idx"), &field.get(stack::KEY))?),
            None => (None, TensorInput::read(&field.get("expert_idx"))?),
        };
        let tokens = idx.shape.first().copied().unwrap_or(0);
        limits::ROUTING_SLOTS.check(idx.len().max(tokens) as f64, &idx.path)?;
        let x = match field.get("x") {
            x if x.is_given() || !in_scene => TensorInput::read_within(&x, limits::ROUTED_VALUES)?,
            x => TensorInput::listed((1..=tokens).map(|token| token as f64).collect(), &[tokens, 1], &x.path),
        };
        x.expect_dtype(&[Dtype::F32, Dtype::F16, Dtype::Bf16])?;
        let ids = idx.to_i32()?;
        let fields = INTEGERS.map(|name| field.get(name));
        let mut integers = [0.0; 5];
        for (value, field) in integers.iter_mut().zip(&fields) {
            *value = read_integer(field)?;
        }
        let count_before = field.get(BEFORE_FLAG).flag_or(false)?;
        check_shapes(&x, &idx)?;

        let most = [f64::INFINITY, f64::INFINITY, f64::INFINITY, 1.0, 2.0];
        for ((value, field), most) in integers.iter().zip(&fields).zip(most) {
            Range::closed(0.0, most).check(*value, &field.path)?;
        }
        let [active, mut capacity, mut experts, padded, count_flag] = integers;
        let [_, capacity_field, experts_field, mode_field, _] = &fields;
        let factor = read_factor(&field.get(FACTOR), capacity_field)?;
        let padded = padded == 1.0 || (factor.is_some() && !mode_field.is_given());
        let (tokens, slots) = (tokens as f64, ids.len() as f64);
        let largest_id = ids.iter().copied().max().unwrap_or(0).max(0) as u32;
        if in_scene && !experts_field.is_given() {
            experts = router.as_ref().map_or(f64::from(largest_id) + 1.0, |router| router.experts as f64);
        }
        if in_scene && !capacity_field.is_given() {
            capacity =
                capacity_for(factor.unwrap_or(1.0), idx.shape[0], idx.shape[1], experts as usize) as f64;
        }
        // Without padding or counts, the number of experts is unused and ids have no upper bound.
        let bounded = padded || count_flag > 0.0;
        if bounded && experts == 0.0 {
            return Err(Code::NeedsExperts.at(&experts_field.path));
        }
        if padded && !(1.0..=tokens).contains(&capacity) {
            return Err(Code::CapacityOutOfRange
                .at(&capacity_field.path)
                .number("value", capacity)
                .number("tokens", tokens));
        }
        check_ids(&idx, &ids, bounded.then_some(experts))?;
        if bounded {
            limits::EXPERTS.check(experts, &experts_field.path)?;
        }

        let (mode, rows, counts) = match (padded, count_flag as usize) {
            (true, _) => (Mode::DropPad, experts * capacity, count_before.then_some(Counts::Plain)),
            (false, flag) => {
                let counts = [None, Some(Counts::RunningSum), Some(Counts::Plain)][flag];
                if active > 0.0 {
                    (Mode::Active, active.min(slots), counts)
                } else {
                    (Mode::Dropless, slots, counts)
                }
            }
        };
        limits::ROUTED_VALUES
            .check(rows * x.shape[1] as f64, if padded { &capacity_field.path } else { &x.path })?;
        let dtype = x.dtype.unwrap_or(Dtype::F32);
        Ok(Self {
            x: rounded_values(&x, dtype)?,
            dtype,
            width: x.shape[1],
            choices: idx.shape[1],
            ids,
            largest_id,
            mode,
            experts: experts.min(f64::from(u32::MAX)) as usize,
            capacity: if padded { capacity as usize } else { 0 },
            rows: rows as usize,
            counts,
            router,
        })
    }
}

fn read_factor(factor: &Field, capacity: &Field) -> Result<Option<f64>> {
    if factor.is_given() && capacity.is_given() {
        return Err(factor.error(Code::GivenTwice).text("other", "expert_capacity"));
    }
    factor.is_given().then(|| factor.number(Range::POSITIVE)).transpose()
}

/// Zero if absent. MindSpore also takes a tensor of one value.
fn read_integer(field: &Field) -> Result<f64> {
    if matches!(field.value, Value::Map(_) | Value::Packed(_))
        && let [only] = TensorInput::read(field)?.to_i32()?[..]
    {
        return Ok(only.into());
    }
    field.integer_or(0.0, Range::ANY)
}

fn check_shapes(x: &TensorInput, idx: &TensorInput) -> Result<()> {
    for tensor in [idx, x] {
        tensor.expect_rank(2)?;
        if tensor.len() == 0 {
            return Err(Code::Empty.at(&tensor.path));
        }
    }
    if x.shape[0] != idx.shape[0] {
        return Err(Code::RowCountsDiffer
            .at(&idx.path)
            .count("value", idx.shape[0])
            .count("expected", x.shape[0]));
    }
    Ok(())
}

fn check_ids(idx: &TensorInput, ids: &[i32], experts: Option<f64>) -> Result<()> {
    let Some(at) =
        ids.iter().position(|id| *id < 0 || experts.is_some_and(|experts| f64::from(*id) >= experts))
    else {
        return Ok(());
    };
    Range::NOT_NEGATIVE.check(ids[at].into(), &idx.path_of(at))?;
    Err(Code::ExpertOutOfRange
        .at(&idx.path_of(at))
        .number("value", ids[at].into())
        .number("experts", experts.unwrap_or(0.0)))
}
