//! Guessing how a name is set in equations.

const LETTERS: &str = "lr η eps ε inf ∞ alpha α beta β gamma γ delta δ epsilon ε zeta ζ eta η theta θ kappa κ \
    lambd λ lam λ mu μ nu ν xi ξ rho ρ sigma σ tau τ phi φ psi ψ omega ω Delta Δ Sigma Σ";

fn letter(word: &str) -> Option<&'static str> {
    let mut words = LETTERS.split(' ');
    loop {
        let (name, letter) = (words.next()?, words.next()?);
        if name == word {
            return Some(letter);
        }
    }
}

/// `beta1` is β_1, `m_hat` is m̂, and `lr_eff` is η_eff. What follows the one `_` is a subscript.
pub fn guess(name: &str) -> String {
    let mut words = name.split('_').filter(|word| !word.is_empty()).peekable();
    let first = words.next().unwrap_or("");
    let (stem, digits) =
        first.split_at(first.bytes().position(|it| it.is_ascii_digit()).unwrap_or(first.len()));
    let mut symbol = letter(stem).unwrap_or(stem).to_owned();
    if words.next_if_eq(&"hat").is_some() {
        symbol.push('\u{302}');
    }
    let mut separator = '_';
    for word in [digits].into_iter().chain(words).filter(|word| !word.is_empty()) {
        symbol.push(std::mem::replace(&mut separator, ','));
        symbol.push_str(letter(word).unwrap_or(word));
    }
    symbol
}

/// The entries of `betas` are β_1, β_2 and so on.
pub fn guess_entry(name: &str, index: usize) -> String {
    let singular = name.strip_suffix('s').filter(|it| !it.is_empty() && letter(name).is_none());
    guess(&format!("{}_{}", singular.unwrap_or(name), index + 1))
}
