//! What was assumed or changed on the user's behalf, as data. `www/engine/notes.ts` words it.

use crate::error::show_number;
use crate::input::abridged;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum NoteCode {
    Encoding,
    Delimiter,
    SkippedLine,
    SkippedSummary,
    SkippedComments,
    NoHeader,
    AssumedHeader,
    Renamed,
    EmptyColumn,
    DecimalComma,
    Thousands,
    AssumedDecimal,
    Percent,
    Currency,
    MixedColumn,
    Codes,
    PackedNumbers,
    MergedLevels,
    SimilarLevels,
    MissingCells,
    AssumedToken,
    AssumedIds,
    AssumedData,
    TokenLabels,
    Scaled,
    Flattened,
    AssumedClassify,
    AssumedRegress,
    DroppedRows,
    LeftOut,
    LeftOutId,
    KeptId,
    OneHot,
    MissingLevel,
    FilledWithMean,
    Standardised,
    StandardisedTarget,
    Constant,
    Narrowed,
    Clipped,
    SharedScale,
    Split,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Note {
    pub code: NoteCode,
    pub args: Vec<(&'static str, String)>,
}

impl Note {
    pub fn new(code: NoteCode) -> Self {
        Self { code, args: Vec::new() }
    }

    pub fn about(column: &str, code: NoteCode) -> Self {
        Self::new(code).text("column", column)
    }

    pub fn text(mut self, name: &'static str, value: &str) -> Self {
        self.args.push((name, abridged(value)));
        self
    }

    pub fn number(self, name: &'static str, value: f64) -> Self {
        self.text(name, &show_number(value))
    }

    pub fn count(self, name: &'static str, value: usize) -> Self {
        self.number(name, value as f64)
    }
}
