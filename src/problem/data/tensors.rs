//! Reading `{ x, y, task, test? }`, whose numbers are used exactly as given.

use super::{Dataset, Split, Task};
use crate::error::{Code, Result};
use crate::input::{Field, Range, TensorInput, Value};
use crate::limits::{self, Limit};

pub fn read(field: &Field) -> Result<Dataset> {
    field.only(&["x", "y", "task", "test"])?;
    let classify = field.get("task").choice(&["classify", "regress"])? == 0;
    let x = TensorInput::read(&field.get("x"))?;
    let image = if let [_, height, width] = x.shape[..] { Some([height, width]) } else { None };
    if image.is_none() && x.len() > 0 {
        x.expect_rank(2)?;
    }
    let train = read_split(&x, &field.get("y"), classify)?;
    let features = x.len() / train.rows;
    limits::FEATURES.check(features as f64, &x.path)?;
    let test = match field.get("test").given() {
        Some(test) => {
            test.only(&["x", "y"])?;
            let test_x = TensorInput::read(&test.get("x"))?;
            let rows = test_x.shape.first().copied().unwrap_or(1);
            test_x.expect_shape(&[&[rows], &x.shape[1..]].concat())?;
            read_split(&test_x, &test.get("y"), classify)?
        }
        None => train.clone(),
    };
    let highest = train.y.iter().chain(&test.y).fold(1.0, |most, id| id.max(most));
    let task = if classify { Task::numbered(highest as usize + 1) } else { Task::Regress };
    let feature_names = (1..=features).map(|number| format!("x{number}")).collect();
    Ok(Dataset { features, feature_names, task, image, train, test, notes: Vec::new() })
}

fn read_split(x: &TensorInput, y: &Field, classify: bool) -> Result<Split> {
    if x.len() == 0 {
        return Err(Code::Empty.at(&x.path));
    }
    let rows = x.shape[0];
    let y = TensorInput::read(y)?;
    // A column, as PyTorch's losses and pandas's frames have it.
    if y.shape != [rows, 1] {
        y.expect_shape(&[rows])?;
    }
    let y = if classify { read_ids(&y, limits::CLASSES)? } else { y.to_f64()? };
    Ok(Split { rows, x: x.to_f64()?, y })
}

/// Refuses the first value that is too large for f32.
pub fn check_f32(field: &Field) -> Result<()> {
    for split in [Some(field.clone()), field.get("test").given()].into_iter().flatten() {
        for key in ["x", "y"] {
            let tensor = TensorInput::read(&split.get(key))?;
            tensor.copy_f32(&mut vec![0.0; tensor.len()])?;
        }
    }
    Ok(())
}

/// Classes or tokens: whole numbers from 0, of which there may be `limit`.
pub fn read_ids(tensor: &TensorInput, limit: Limit) -> Result<Vec<f64>> {
    let ids = tensor.to_f64()?;
    if let Some(at) = ids.iter().position(|id| *id < 0.0 || id.fract() != 0.0 || *id >= limit.most as f64) {
        let path = tensor.path_of(at);
        Field::new(&Value::Number(ids[at]), &path).integer(Range::NOT_NEGATIVE)?;
        limit.check(ids[at] + 1.0, &path)?;
    }
    Ok(ids)
}
