//! The tensors that belong to one parameter.

use crate::limits::RULE_STATES;

/// One of a parameter's tensors: its number among an update's inputs, and among its frame's buffers.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "full", derive(serde::Serialize, serde::Deserialize))]
pub struct Slot(pub usize);

impl Slot {
    pub const PARAMETER: Self = Self(0);
    pub const GRADIENT: Self = Self(1);
    /// The learning rate that each weight really got. Only a surface keeps it, to draw it.
    pub const RATE: Self = Self(2);
    /// The weights' moving average.
    pub const EMA: Self = Self(3);
    /// These four are what a surface supplies at each step. The rule's state lies before them.
    pub const NOISE: Self = Self::state(RULE_STATES.most);
    pub const LOWER: Self = Self(Self::NOISE.0 + 1);
    pub const UPPER: Self = Self(Self::NOISE.0 + 2);
    /// In a network it is an estimate of the diagonal alone.
    pub const HESSIAN: Self = Self(Self::NOISE.0 + 3);
    pub const COUNT: usize = Self::HESSIAN.0 + 1;

    /// The rule's state with this index.
    pub const fn state(index: usize) -> Self {
        Self(4 + index)
    }

    pub fn state_index(self) -> Option<usize> {
        self.0.checked_sub(Self::state(0).0).filter(|index| *index < RULE_STATES.most)
    }

    /// Whether its values carry over from one step to the next.
    pub fn lasts(self) -> bool {
        self == Self::PARAMETER || self == Self::EMA || self.state_index().is_some()
    }
}

/// Which of a parameter's tensors exist, with their shapes, and which state the host keeps as a number.
#[derive(Clone, Default, PartialEq)]
pub struct Layout {
    shapes: [Option<Vec<usize>>; Slot::COUNT],
    on_host: [bool; Slot::COUNT],
}

impl Layout {
    /// With no shape, the slot is a number on the host.
    pub(super) fn add(&mut self, slot: Slot, shape: Option<&[usize]>) {
        (self.shapes[slot.0], self.on_host[slot.0]) = (shape.map(<[_]>::to_vec), shape.is_none());
    }

    pub fn has(&self, slot: Slot) -> bool {
        self.shapes[slot.0].is_some()
    }

    pub fn is_on_host(&self, slot: Slot) -> bool {
        self.on_host[slot.0]
    }

    /// Empty if it has no such tensor.
    pub fn shape(&self, slot: Slot) -> &[usize] {
        self.shapes[slot.0].as_deref().unwrap_or_default()
    }

    /// 0 if it has no such tensor.
    pub fn len(&self, slot: Slot) -> usize {
        self.shapes[slot.0].as_ref().map_or(0, |shape| shape.iter().product())
    }

    pub fn slots(&self) -> impl Iterator<Item = Slot> + Clone {
        (0..Slot::COUNT).map(Slot).filter(|slot| self.has(*slot))
    }

    /// The slots that make up a run's state.
    pub fn lasting(&self) -> impl Iterator<Item = Slot> + Clone {
        self.slots().filter(|slot| slot.lasts())
    }

    /// Adds the other's tensors. Fails with a slot to which the two give different shapes.
    pub fn include(&mut self, other: &Self) -> Result<(), Slot> {
        for slot in (0..Slot::COUNT).map(Slot).filter(|slot| other.has(*slot) || other.is_on_host(*slot)) {
            if (self.has(slot) || self.is_on_host(slot)) && self.shapes[slot.0] != other.shapes[slot.0] {
                return Err(slot);
            }
            self.add(slot, other.shapes[slot.0].as_deref());
        }
        Ok(())
    }
}
