use super::*;
use crate::error::Code;
use crate::input::{Field, OptionKind, Value};
use serde_json::{Value as Json, json};
use std::rc::Rc;

fn read(recipe: Json) -> Result<Rc<Rule>> {
    Rule::read(&Field::new(&Value::from(recipe), ""), None)
}

fn values(rule: &Rc<Rule>, options: Json) -> Result<OptionValues> {
    OptionValues::defaults(rule).overridden(1.0, &Field::new(&Value::from(options), "options"), &[])
}

fn with_docstring(docstring: &str) -> Result<Rc<Rule>> {
    let head = "def step(p, g, s, t, lr=0.1, betas=(0.9, 0.99), k=3, mode='soft', clip=None):";
    read(
        json!({ "source": format!("{head}\n    \"\"\"{docstring}\"\"\"\n    s.m = g\n    return p - lr * s.m\n") }),
    )
}

fn rows(rule: &Rule) -> Json {
    json!(rule.rows())
}

#[test]
fn a_built_in_text_declares_the_same_as_a_source() {
    for rule in Rule::all() {
        let again = read(json!({ "source": rule.text })).unwrap();
        assert!(!again.is_built_in && again.dialect == rule.dialect, "{}", rule.name);
        assert_eq!(rows(&again), rows(&rule), "{}", rule.name);
        assert!(rule.offered_options().all(|option| !option.help.is_empty()), "{}", rule.name);
        assert!(rule.states.iter().all(|state| state.is_scalar || !state.help.is_empty()), "{}", rule.name);
        assert!(![&rule.summary, &rule.paper, &rule.follows].contains(&&String::new()), "{}", rule.name);
    }
}

#[test]
fn the_same_rule_is_the_same_allocation_until_nothing_has_used_it_for_long() {
    let held = with_docstring("Held.").unwrap();
    let dropped = Rc::downgrade(&with_docstring("Dropped.").unwrap());
    assert!(Rc::ptr_eq(&dropped.upgrade().unwrap(), &with_docstring("Dropped.").unwrap()));
    (0..20).for_each(|index| drop(with_docstring(&format!("Edit {index}."))));
    assert!(dropped.upgrade().is_none());
    assert!(Rc::ptr_eq(&held, &with_docstring("Held.").unwrap()));
}

#[test]
fn prose_is_never_a_declaration() {
    let prose = "Keeps m_{t} = g,\n    and steps.\n\n    Args:\n        lr: the rate,\n            per step\n    \
        w {t+1} = w {t} - lr\n    Note: see {this}.\n    k\n    lr, as in the paper {1}\n    s.other: gone\n    ";
    let rule = with_docstring(prose).unwrap();
    assert_eq!(rule.summary, "Keeps m_{t} = g, and steps.");
    assert_eq!(rule.options[0].help, "the rate, per step");
}

#[test]
fn a_malformed_declaration_is_refused_at_its_place() {
    for (line, column, value) in [
        ("lr {slider log 0 1}", 9, "slider log 0 1"),
        ("lr {symbol η; rnage 1}", 19, "rnage 1"),
        ("lr {in [0, 1x)}", 9, "in [0, 1x)"),
        ("lr {in [1, 0]}", 9, "in [1, 0]"),
        ("betas {symbol b}", 12, "symbol b"),
        ("mode {choices hard}", 11, "choices hard"),
        ("lr, beta {in [0, 1)}", 9, "beta"),
        ("s.m {integer}", 10, "integer"),
        ("step {vectors Nobody}", 11, "vectors Nobody"),
        ("lr {integer", 5, "lr {integer"),
        ("lr {integer} help", 5, "lr {integer} help"),
    ] {
        let error = with_docstring(&format!("Steps.\n\n    {line}\n    ")).err().expect(line);
        assert_eq!((error.0.code, error.0.path.as_str()), (Code::RuleDeclaration, "source"), "{line}");
        assert_eq!(
            [error.arg("line"), error.arg("column"), error.arg("value")],
            ["4", &column.to_string(), value]
        );
    }
    let error = with_docstring("k {intger}").err().unwrap();
    assert_eq!([error.arg("line"), error.arg("column"), error.arg("nearest")], ["2", "11", "integer"]);
}

#[test]
fn only_declarations_limit_a_users_values() {
    let free = with_docstring("").unwrap();
    let given =
        values(&free, json!({ "lr": -1, "betas": [2, 3], "k": 2.5, "mode": "any", "clip": 4 })).unwrap();
    assert_eq!((&given.entries[..4], given.text("mode")), (&[-1.0, 2.0, 3.0, 2.5][..], Some("any")));
    assert!(!given.has_same_structure(&OptionValues::defaults(&free)));
    assert_eq!((given.get("clip"), OptionValues::defaults(&free).get("clip")), (Some(4.0), None));

    let strict =
        with_docstring("\n    k {integer}\n    betas {in [0, 1); ascending}\n    mode {choices hard soft}\n")
            .unwrap();
    assert_eq!((strict.options[3].kind, &strict.options[3].default[..]), (OptionKind::Choice, &[1.0][..]));
    for (options, code, path) in [
        (json!({ "k": 2.5 }), Code::WrongType, "options.k"),
        (json!({ "betas": [0.5, 1] }), Code::OutOfRange, "options.betas[1]"),
        (json!({ "betas": [0.5, 0.4] }), Code::NotAscending, "options.betas"),
        (json!({ "mode": "any" }), Code::UnknownName, "options.mode"),
    ] {
        let error = values(&strict, options).err().unwrap();
        assert_eq!((error.0.code, error.0.path.as_str()), (code, path));
    }
}

#[test]
fn symbols_are_guessed_from_names() {
    let adam = Rule::built_in("Adam", Dialect::Torch).unwrap();
    let labels =
        ["p", "g", "s.exp_avg", "m_hat", "lr_eff", "c1", "beta1", "rho_inf", "v_hat_max", "weight_decay"];
    assert_eq!(
        labels.map(|label| adam.symbol(label)),
        ["θ", "g", "m", "m̂", "η_eff", "c_1", "β_1", "ρ_∞", "v̂_max", "λ"]
    );
    assert_eq!([0, 1, 2, 3].map(|entry| adam.entry_symbol(entry)), ["η", "β_1", "β_2", "ε"]);
}
