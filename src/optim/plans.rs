//! A plan for each parameter. Parameters of one group and one shape share theirs, so a model of many
//! experts costs no more to plan than one of two.

use super::Plan;
use std::ops::{Index, IndexMut};
use std::rc::Rc;

pub struct Plans {
    /// In the order of their first parameters.
    pub distinct: Vec<Plan>,
    /// For each parameter, its place among those.
    pub places: Rc<[usize]>,
}

impl Plans {
    /// One for each parameter.
    pub fn iter(&self) -> impl Iterator<Item = &Plan> {
        self.places.iter().map(|place| &self.distinct[*place])
    }
}

impl Index<usize> for Plans {
    type Output = Plan;
    fn index(&self, parameter: usize) -> &Plan {
        &self.distinct[self.places[parameter]]
    }
}

impl IndexMut<usize> for Plans {
    fn index_mut(&mut self, parameter: usize) -> &mut Plan {
        &mut self.distinct[self.places[parameter]]
    }
}
