//! The light build's stand-in for `formulas.rs`. A formula there has the page load the full build.

use super::RuleOption;
use crate::error::{Code, Result};
use crate::input::Field;

#[derive(Clone, Default, PartialEq)]
pub struct Formulas;

impl Formulas {
    pub(super) fn read(&mut self, _: &RuleOption, _: usize, _: &Field, _: f64) -> Result<f64> {
        Err(Code::NeedsFullBuild.at(""))
    }

    pub(super) fn forget(&mut self, _: usize) {}

    pub(super) fn adopt(&mut self, _: usize, _: &Self, _: usize) {}

    pub fn entries(&self) -> impl Iterator<Item = usize> {
        std::iter::empty()
    }

    pub fn is_empty(&self) -> bool {
        true
    }

    pub fn check(&self, _: f64) -> Result<()> {
        Ok(())
    }
}
