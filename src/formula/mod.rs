//! Formulas as people type them. `docs/formulas.md` gives the grammar, which links freeze.

mod functions;
mod lexer;
mod parser;

use crate::error::Result;
use crate::graph::Expr;
use crate::limits;

/// Adds a formula to the graph under way. Variable `i` becomes scalar `i`.
pub fn record(text: &str, variables: &[&'static str], path: &str) -> Result<Expr> {
    limits::FORMULA_LENGTH.check(text.chars().count() as f64, path)?;
    parser::parse(&lexer::tokenize(text, variables, path)?, path)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Code;
    use crate::graph::trace;
    use std::f64::consts::{E, PI};

    fn value(text: &str) -> Result<f64> {
        let (graph, output) = trace(|| record(text, &["x", "y", "t"], "formula"));
        let mut result = [[0.0]];
        graph.program(&[output?]).run(&[[3.0], [-2.0], [7.0]], &mut Vec::new(), &mut result);
        Ok(result[0][0])
    }

    #[test]
    fn reads_as_written_mathematics_at_x_3_y_minus_2_t_7() {
        for (text, expected) in [
            ("-x^2", -9.0),
            ("-x**2", -9.0),
            ("(-x)^2", 9.0),
            ("2^3^2", 512.0),
            ("2^-x^2", 1.0 / 512.0),
            ("2^-y*x", 12.0),
            ("x^2y", -18.0),
            ("1/2x", 1.5),
            ("x - -y", 1.0),
            ("x*-y", 6.0),
            ("8/4/2 - 1 - 1", -1.0),
            ("2e-3", 0.002),
            ("1E2 + .5 + 5.", 105.5),
            ("2e", 2.0 * E),
            ("2e-x", 2.0 * E - 3.0),
            ("2exp(0)", 2.0),
            ("xy", -6.0),
            ("2pix", 6.0 * PI),
            ("x(y + 1)(x - 1)", -6.0),
            ("(x + 1)2", 8.0),
            ("xsin(y)", 3.0 * (-2.0f64).sin()),
            ("x² + y³ − x⁻¹", 1.0 - 1.0 / 3.0),
            ("x²y²", 36.0),
            ("3×x ÷ 2·π", 4.5 * PI),
            ("np.log(e) + torch.abs(Y) + math.pi + torch.nn.functional.relu(X)", 6.0 + PI),
            ("|x| + 2|y| + ||y| - x|", 8.0),
            ("√(x + 1) + √4x", 8.0),
            ("y^3 + y^(t - 5)", -4.0),
            ("max(x, y, t) + min(x, y)", 5.0),
            ("t mod 4 + mod(y, 3) + t % 2", 5.0),
            ("1010x if t mod 6 == 1 else -10x", 3030.0),
            ("x < y ? 1 : y <= -2 ? 2 : 3", 2.0),
            ("where(y < x < 2, 1, 0) + (x ≠ y)", 1.0),
            ("f(x, y) = x + y", 1.0),
            ("z = [x + y] * 2", 2.0),
        ] {
            let found = value(text).unwrap();
            assert!((found - expected).abs() < 1e-12, "{text} gave {found}, not {expected}");
        }
    }

    #[test]
    fn points_at_a_mistake_by_column() {
        for (text, code, column) in [
            ("", Code::FormulaOperand, "1"),
            ("x +", Code::FormulaOperand, "4"),
            ("x + * y", Code::FormulaOperand, "5"),
            ("x² + $", Code::FormulaCharacter, "6"),
            ("x + sni(y)", Code::FormulaName, "5"),
            ("x + z", Code::FormulaName, "5"),
            ("2 * (x + y", Code::FormulaUnclosed, "5"),
            ("x + y)", Code::FormulaUnexpected, "6"),
            ("x2", Code::FormulaUnexpected, "2"),
            ("1.2.3", Code::FormulaUnexpected, "4"),
            ("0,5x", Code::FormulaUnexpected, "2"),
            ("1 + sin x", Code::FormulaCall, "5"),
            ("log(x, 2)", Code::FormulaArity, "1"),
            ("1e999", Code::NotFinite, ""),
        ] {
            let error = value(text).unwrap_err();
            assert_eq!((error.0.code, error.arg("column")), (code, column), "{text}");
        }
    }

    #[test]
    fn refuses_what_would_exhaust_the_stack() {
        for piece in ["(", "-", "x^", "√", "sin(", "x?", "x?x:", "|"] {
            assert_eq!(value(&piece.repeat(200)).unwrap_err().0.code, Code::OverLimit, "{piece}");
        }
    }
}
