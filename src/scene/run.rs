//! One run of a scene.

use super::read_step_count;
use crate::device::{Settings, Slot};
use crate::error::{Code, Result};
use crate::input::{Field, Range};
use crate::limits;
use crate::optim::{Plan, Recipe, Surroundings};
use crate::problem::Surface;

/// How many of a typed schedule's rates are checked up front.
const RATES_CHECKED: u32 = 2000;

/// A stretch of a run over which its options stay the same.
pub struct Era {
    /// The number of updates made before it begins.
    pub after: u32,
    /// One for each parameter.
    pub plans: Vec<Plan>,
}

pub struct RunSetup {
    pub label: String,
    pub settings: Settings,
    /// On a surface, in place of the problem's.
    pub start: Option<[f64; 2]>,
    /// In order, the first from the start.
    pub eras: Vec<Era>,
    /// As [`Recipe::leading`].
    pub leading: usize,
}

impl RunSetup {
    pub fn read(
        field: &Field,
        parameters: &[(&str, &[usize])],
        around: Surroundings,
        outer: &Settings,
        steps: Option<u32>,
    ) -> Result<Self> {
        let on_surface = matches!(parameters, [("xy", _)]);
        let keys = ["label", "device", "changes", "color", "ghost", "start"];
        Recipe::check_keys(field, &keys[..keys.len() - usize::from(!on_surface)])?;
        let start = field.get("start").given().map(|start| start.pair(Surface::REACHABLE)).transpose()?;
        let settings = outer.overridden(&field.get("device"))?;
        let names: Vec<_> = parameters.iter().map(|(name, _)| *name).collect();
        let mut recipe = Recipe::read(field, &names, settings.dtype)?.under(&settings);
        let label = field.get("label");
        let text = if label.is_given() { label.text()? } else { recipe.rule.name };
        limits::LABEL_LENGTH.check(text.chars().count() as f64, &label.path)?;
        // These two only change how the run is drawn.
        field.get("color").integer_or(0.0, Range::closed(0.0, limits::RUNS.most as f64).below())?;
        field.get("ghost").flag_or(false)?;

        let mut members = std::mem::take(&mut recipe.members);
        // A surface's `xy` is really a vector, which centralization leaves alone.
        members[0].centralize &= !on_surface;
        let plans = |members: &[_]| {
            members
                .iter()
                .zip(parameters)
                .map(|(member, (_, shape))| recipe.plan(member, shape, around))
                .collect()
        };
        let mut eras = vec![Era { after: 0, plans: plans(&members) }];
        let changes =
            field.get("changes").given().map(|changes| changes.items(limits::LIST_ENTRIES)).transpose()?;
        for change in changes.unwrap_or_default() {
            change.only(&["step", "options"])?;
            let (after, before) = (read_step_count(&change.get("step"))?, eras[eras.len() - 1].after);
            if after <= before {
                return Err(change.get("step").error(Code::NotAscending).number("before", before.into()));
            }
            change.get("options").keys()?;
            for member in &mut members {
                member.options =
                    recipe.override_options(member.options.clone(), &change.get("options"), &[])?;
            }
            eras.push(Era { after, plans: plans(&members) });
        }
        if recipe.schedule.as_ref().is_some_and(|schedule| schedule.has_formula()) {
            for taken in 0..steps.unwrap_or(1).min(RATES_CHECKED) {
                eras[0].plans[0].check_rate(taken.into())?;
            }
        }
        Ok(Self { label: text.to_owned(), settings, start, eras, leading: recipe.leading })
    }

    /// The era of the update that follows `step`.
    pub fn era_after(&self, step: u32) -> usize {
        self.eras.partition_point(|era| era.after <= step) - 1
    }

    /// The slots that a parameter needs in any era.
    pub fn uses(&self, parameter: usize) -> [bool; Slot::COUNT] {
        std::array::from_fn(|slot| self.eras.iter().any(|era| era.plans[parameter].uses[slot]))
    }

    pub fn rate_may_vary(&self) -> bool {
        self.eras[0].plans[0].schedule.is_some() || self.eras.len() > 1
    }
}
