//! Errors as data. `www/engine/messages.ts` words them.

use serde::Serialize;

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub enum ErrorKind {
    #[serde(rename = "ValueError")]
    Value,
    #[serde(rename = "TypeError")]
    Type,
    #[serde(rename = "ShapeError")]
    Shape,
    #[serde(rename = "DeviceError")]
    Device,
    #[serde(rename = "LimitError")]
    Limit,
    #[serde(rename = "StateError")]
    State,
}

#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify), serde(rename_all = "snake_case"))]
#[cfg_attr(not(feature = "full"), allow(dead_code))]
pub enum Code {
    WrongType,
    WrongDtype,
    OutOfRange,
    NotFinite,
    UnknownKey,
    UnknownName,
    Missing,
    GivenTwice,
    Empty,
    WrongLength,
    NotAscending,
    Ragged,
    WrongShape,
    WrongRank,
    WrongDataLength,
    RowCountsDiffer,
    OverLimit,
    NewerVersion,
    NotAPath,
    NotAnId,
    NoSuchDialect,
    NesterovNeedsMomentum,
    InTwoGroups,
    MatchesNothing,
    NotPerGroup,
    SharedOption,
    WithoutEffect,
    MustStayFixed,
    NoMomentumToCycle,
    NoRateToSchedule,
    StateChangesShape,
    CannotNest,
    EmptyPhase,
    BadRate,
    LogThroughZero,
    NotANumberToSweep,
    TooManySeeds,
    ExpertOutOfRange,
    CapacityOutOfRange,
    NeedsExperts,
    NeedsLogits,
    RotaryOdd,
    RotaryTables,
    TooManyChoices,
    WrongProblem,
    NotForModel,
    NotReproducible,
    NeedsClasses,
    NeedsImages,
    NeedsTokens,
    NeedsTransformer,
    NeedsLocalExperts,
    NoRateForWidth,
    OtherMaths,
    OtherName,
    NotDivisible,
    OddHeadSize,
    TiedButDifferent,
    VocabularyTooSmall,
    TextTooShort,
    OneCharacter,
    SequenceLength,
    UnknownToken,
    PooledAway,
    NoConvolutionKernel,
    TooLargeForFft,
    NeedsFile,
    NeedsFullBuild,
    FormulaCharacter,
    FormulaName,
    FormulaOperand,
    FormulaUnexpected,
    FormulaUnclosed,
    FormulaCall,
    FormulaArity,
    RuleCharacter,
    RuleSyntax,
    RuleUnclosed,
    RuleIndentation,
    RuleUnsupported,
    RuleClass,
    RuleStep,
    RuleDefault,
    RuleDeclaration,
    RuleTarget,
    RuleYield,
    RuleName,
    RuleUnassigned,
    RuleInPlace,
    RuleAlias,
    RuleArguments,
    RuleType,
    RuleDtypes,
    RuleShapes,
    RuleRank,
    RuleSide,
    RuleIndex,
    RuleCall,
    RuleUnpacking,
    RuleUnsettled,
    RuleVaryingShape,
    RuleBranches,
    RuleNotFixed,
    RuleRecursion,
    RuleResult,
    RuleStateName,
    RuleNeedsHessian,
    PastedWord,
    PastedAbridged,
    PastedBrackets,
    PastedRagged,
    PastedNumber,
    RoutingCell,
    RoutingArchive,
    NpyHeader,
    NpyDtype,
    NpyTruncated,
    NpyExcess,
    NotInTransformers,
    OtherCharacters,
    NotSafetensors,
    SafetensorsLength,
    SafetensorsDamaged,
    TableEmpty,
    TableBinary,
    TableNotDelimited,
    TableDelimiter,
    TableQuote,
    TableRagged,
    TableRepeatedHeader,
    TableStrayWord,
    TableHeaderAsData,
    TableAmbiguousNumber,
    TableMixedNumbers,
    TargetAsFeature,
    TargetConstant,
    TargetAllDifferent,
    TargetNotNumber,
    TooManyLevels,
    NoFeatures,
    WrongDataFile,
    NoWebgpu,
    CpuOnlyDtype,
    DeviceLost,
}

/// As its name in snake case. A derived one would have code for each variant, where `Debug` has a table.
impl Serialize for Code {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> std::result::Result<S::Ok, S::Error> {
        let mut name = String::new();
        for letter in format!("{self:?}").bytes() {
            if letter.is_ascii_uppercase() && !name.is_empty() {
                name.push('_');
            }
            name.push(letter.to_ascii_lowercase().into());
        }
        serializer.serialize_str(&name)
    }
}

impl Code {
    fn kind(self) -> ErrorKind {
        match self {
            Self::WrongType | Self::WrongDtype | Self::NpyDtype => ErrorKind::Type,
            Self::Ragged
            | Self::WrongShape
            | Self::WrongRank
            | Self::WrongDataLength
            | Self::RowCountsDiffer
            | Self::RuleShapes
            | Self::RuleRank
            | Self::RuleUnsettled
            | Self::RuleVaryingShape
            | Self::RotaryOdd
            | Self::RotaryTables
            | Self::TableRagged
            | Self::PastedRagged => ErrorKind::Shape,
            Self::OverLimit | Self::TooManySeeds => ErrorKind::Limit,
            Self::NoWebgpu | Self::CpuOnlyDtype | Self::DeviceLost => ErrorKind::Device,
            Self::WrongProblem | Self::NeedsFile | Self::NeedsFullBuild => ErrorKind::State,
            _ => ErrorKind::Value,
        }
    }

    /// An error in the field at `path`.
    #[cold]
    pub fn at(self, path: &str) -> Error {
        Error(Box::new(Fault { kind: self.kind(), code: self, path: path.to_owned(), args: Vec::new() }))
    }
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Fault {
    pub kind: ErrorKind,
    pub code: Code,
    pub path: String,
    pub args: Vec<(&'static str, String)>,
}

/// Boxed, so that every `Result` stays small.
#[derive(Clone, Debug)]
pub struct Error(pub Box<Fault>);

impl Error {
    #[cold]
    pub fn text(mut self, name: &'static str, value: &str) -> Self {
        self.0.args.push((name, value.to_owned()));
        self
    }

    #[cold]
    pub fn number(self, name: &'static str, value: f64) -> Self {
        self.text(name, &show_number(value))
    }

    #[cold]
    pub fn count(self, name: &'static str, value: usize) -> Self {
        self.number(name, value as f64)
    }

    #[cfg(test)]
    pub fn arg(&self, name: &str) -> &str {
        self.0.args.iter().find(|(key, _)| *key == name).map_or("", |(_, value)| value)
    }
}

/// A number as JavaScript or Python would print it.
pub fn show_number(value: f64) -> String {
    if value.is_infinite() {
        (if value > 0.0 { "Infinity" } else { "-Infinity" }).to_owned()
    } else if value != 0.0 && !(1e-4..1e15).contains(&value.abs()) {
        show_exponent(value)
    } else {
        #[cfg(target_arch = "wasm32")]
        return host::decimal(value);
        #[cfg(not(target_arch = "wasm32"))]
        return format!("{value}");
    }
}

/// In the fewest digits that name it, as `1.5e-8` or `1e30`.
pub fn show_exponent(value: f64) -> String {
    #[cfg(target_arch = "wasm32")]
    return host::exponent(value);
    #[cfg(not(target_arch = "wasm32"))]
    return format!("{value:e}");
}

/// The host prints floats the same way, and Rust's own printer is 9 KB to download.
#[cfg(target_arch = "wasm32")]
mod host {
    use wasm_bindgen::prelude::*;

    #[wasm_bindgen]
    extern "C" {
        #[wasm_bindgen(js_name = String)]
        pub fn decimal(value: f64) -> String;
        #[wasm_bindgen(js_namespace = ["Number", "prototype", "toExponential"], js_name = call)]
        fn to_exponential(value: f64) -> String;
    }

    pub fn exponent(value: f64) -> String {
        let mut text = to_exponential(value);
        text.retain(|character| character != '+');
        text
    }
}
