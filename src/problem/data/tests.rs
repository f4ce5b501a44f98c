use super::*;
use crate::error::Code;
use crate::input::Value;
use crate::problem::table::NoteCode;
use serde_json::{Value as Json, json};

fn try_build(data: Json, seed: u32) -> Result<Dataset> {
    let spec = DataSpec::read(&Field::new(&Value::from(json!({ "data": data })), ""), seed, Ids::LeftOut)?;
    let read = |name| std::fs::read(format!("{}/www/data/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
    let file = spec.file().map(read).unwrap_or_default();
    spec.build(&file)
}

fn build(data: Json) -> Dataset {
    try_build(data, 0).unwrap()
}

fn table(feature: Json, target: Json) -> Json {
    json!({ "columns": [{ "name": "a", "values": feature }, { "name": "y", "values": target }], "target": "y" })
}

fn alternating(rows: usize) -> Json {
    (0..rows).map(|row| row % 2).collect()
}

fn has_note(dataset: &Dataset, code: NoteCode) -> bool {
    dataset.notes.iter().any(|note| note.code == code)
}

fn assert_standard(values: impl Iterator<Item = f64> + Clone) {
    let mean =
        |power| values.clone().map(|value| value.powi(power)).sum::<f64>() / values.clone().count() as f64;
    assert!(mean(1).abs() < 1e-12 && (mean(2) - 1.0).abs() < 1e-12, "{} {}", mean(1), mean(2));
}

#[test]
fn every_named_table_matches_its_hints_and_depends_on_the_seed_alone() {
    for spec in DATASETS.iter().filter(|spec| spec.features > 0) {
        let [first, again, other] =
            [0, 0, 1].map(|seed| try_build(json!({ "name": spec.name }), seed).unwrap());
        assert!(first == again && first.train != other.train, "{}", spec.name);
        let classes = if let Task::Classify(names) = &first.task { names.len() } else { 0 };
        assert_eq!((first.features, classes, first.image), (spec.features, spec.classes, spec.image));
        assert_eq!(first.feature_names.len(), first.features);
        assert_eq!(first.test.rows, (first.train.rows + first.test.rows).div_ceil(5));
        for split in [&first.train, &first.test] {
            assert_eq!((split.x.len(), split.y.len()), (split.rows * first.features, split.rows));
            assert!(split.x.iter().chain(&split.y).all(|value| value.abs() <= 10.0));
        }
    }
}

#[test]
fn sums_are_right_and_none_is_in_both_splits() {
    let options = json!({ "modulus": 7, "train_fraction": 0.3 });
    let Dataset { train, test, .. } = build(json!({ "name": "modular_addition", "options": options }));
    assert_eq!((train.rows, test.rows), (15, 34));
    let mut pairs = std::collections::BTreeSet::new();
    for (row, sum) in [&train, &test].iter().flat_map(|split| split.x.chunks(3).zip(&split.y)) {
        assert_eq!((row[0] + row[1]) % 7.0, *sum);
        assert!(pairs.insert([row[0] as u8, row[1] as u8]));
    }
}

#[test]
fn digits_share_one_scale() {
    let Dataset { train, test, .. } = build(json!({ "name": "digits" }));
    assert_eq!((train.rows, test.rows), (1437, 360));
    // The sum of scikit-learn's `load_digits().data`.
    assert_eq!(train.x.iter().chain(&test.x).map(|pixel| pixel * 16.0).sum::<f64>(), 561_718.0);
}

#[test]
fn iris_is_stratified_and_standardised_on_its_training_rows() {
    let Dataset { train, test, .. } = build(json!({ "name": "iris" }));
    assert_eq!([0.0, 1.0, 2.0].map(|class| test.y.iter().filter(|y| **y == class).count()), [10; 3]);
    (0..4).for_each(|column| assert_standard(train.x.iter().copied().skip(column).step_by(4)));
}

#[test]
fn generated_points_lie_where_their_class_says() {
    let exact = |name| build(json!({ "name": name, "options": { "noise": 0 } })).train;
    let (xor, circles) = (exact("xor"), exact("circles"));
    assert!(xor.x.chunks(2).zip(&xor.y).all(|(x, y)| (x[0] * x[1] < 0.0) == (*y == 1.0)));
    assert!(circles.x.chunks(2).zip(&circles.y).all(|(x, y)| (x[0].hypot(x[1]) < 1.0) == (*y == 1.0)));
    assert_standard(exact("regression").y.into_iter());
}

#[test]
fn no_value_explodes_whichever_split_holds_the_outlier() {
    for (usual, step, outlier) in
        [(0.0, 1e-9, 5.0), (0.1, 0.0, 1e300), (-1e308, 0.0, 1e308), (0.0, 1e-320, 1.0)]
    {
        let mut values: Vec<_> = (0..300).map(|row| usual + step * f64::from(row % 3)).collect();
        values[7] = outlier;
        for seed in 0..20 {
            let Dataset { train, test, .. } =
                try_build(table(json!(values), alternating(300)), seed).unwrap();
            assert!(train.x.iter().chain(&test.x).all(|value| value.abs() <= 10.0));
        }
    }
    let constant = build(table(json!([0.3, 0.1 + 0.2, 0.3, 0.3, 0.1 + 0.2, null]), alternating(6)));
    assert!(constant.train.x == [0.0; 4] && has_note(&constant, NoteCode::Constant));
}

#[test]
fn categories_are_one_hot_and_rows_without_a_target_are_dropped() {
    let dataset =
        build(table(json!(["b", "a", null, "gone", "b", "a"]), json!(["q", "p", "r", null, "q", "p"])));
    assert_eq!(dataset.feature_names, ["a = a", "a = b", "a = ?"]);
    assert_eq!(dataset.task, Task::Classify(["p", "q", "r"].map(String::from).to_vec()));
    assert!(dataset.train.y.contains(&2.0) && has_note(&dataset, NoteCode::DroppedRows));
    for split in [dataset.train, dataset.test] {
        for (x, y) in split.x.chunks(3).zip(split.y) {
            assert_eq!(x, [0.0, 1.0, 2.0].map(|class| f64::from(class == y)));
        }
    }
}

#[test]
fn categories_that_differ_in_case_or_spaces_stay_apart_with_a_note() {
    let dataset = build(table(json!(["é", "É", "b", "b"]), json!(["p ", "p", "p", "q"])));
    assert_eq!(dataset.feature_names, ["a = b", "a = É", "a = é"]);
    assert_eq!(dataset.task, Task::Classify(["p", "p ", "q"].map(String::from).to_vec()));
    assert_eq!(dataset.notes.iter().filter(|note| note.code == NoteCode::SimilarLevels).count(), 2);
}

#[test]
fn the_likely_target_is_the_last_column_worth_predicting() {
    let target = |name: &str, cells: &str| {
        let rows: Vec<_> =
            cells.split(' ').zip(0..).map(|(cell, row)| format!("{},{cell}", row % 2)).collect();
        let table =
            crate::problem::table::read_table(format!("y,{name}\n{}", rows.join("\n")).as_bytes(), "");
        likely_target(&table.unwrap().columns).name.clone()
    };
    for (name, cells) in [
        ("ID", "3 7 9 20 31"),
        ("student_id", "907 33 512 8 64"),
        ("PassengerId", "907 33 512 8 64"),
        ("No.", "2 4 5 8 9"),
        ("line", "1 2 3 4 5"),
        ("name", "Al Bo Cy Di Ed"),
        ("year", "2024 2024 NA 2024 2024"),
        ("land", "NZ NZ NZ NZ NZ"),
    ] {
        assert_eq!(target(name, cells), "y", "{name}");
    }
    for (name, cells) in [("paid", "907 33 512 8 64"), ("class_id", "0 1 2 1 0"), ("kind", "a b a c b")] {
        assert_eq!(target(name, cells), name);
    }
}

#[test]
fn a_missing_number_becomes_the_mean() {
    let dataset = build(table(json!([1, 2, 4, 8, 16, 32, null]), json!([0, 1, 0, 1, 0, 1, 2])));
    let row = dataset.train.y.iter().position(|class| *class == 2.0).unwrap();
    assert!(dataset.train.x[row] == 0.0 && has_note(&dataset, NoteCode::FilledWithMean));
}

#[test]
fn the_target_decides_the_task() {
    let task = |target| build(table(json!([1, 2, 3, 4]), target)).task;
    assert_eq!(task(json!([10, 2, 10, 2])), Task::Classify(vec!["2".into(), "10".into()]));
    assert_eq!(task(json!([0.5, 2, 0.5, 2])), Task::Regress);
    assert_eq!(task(json!([1, 2, 3, 4])), Task::Regress);
}

#[test]
fn row_numbers_are_left_out_unless_they_are_asked_for() {
    let mut data = table(alternating(30), alternating(30));
    data["columns"]
        .as_array_mut()
        .unwrap()
        .push(json!({ "name": "Id", "values": (1..=30).collect::<Vec<_>>() }));
    let dataset = build(data.clone());
    assert!(dataset.feature_names == ["a"] && has_note(&dataset, NoteCode::LeftOutId));
    data["features"] = json!(["Id"]);
    assert_eq!(build(data).feature_names, ["Id"]);
}

/// Whether a first column becomes an input, beside one other feature.
fn is_used(name: &str, rows: u32, value: impl Fn(u32) -> u32, target: impl Fn(u32) -> Json) -> bool {
    let mut data = table((0..rows).map(|row| row % 3).collect(), (0..rows).map(target).collect());
    let column = json!({ "name": name, "values": (0..rows).map(value).collect::<Vec<_>>() });
    data["columns"].as_array_mut().unwrap().insert(0, column);
    build(data).feature_names == [name, "a"]
}

fn mixed(row: u32) -> Json {
    json!(row % 2)
}

fn grouped(row: u32) -> Json {
    json!(if row < 100 { "cat" } else { "dog" })
}

fn amount(row: u32) -> Json {
    json!(1.5 * f64::from(row))
}

fn scattered(row: u32) -> u32 {
    row * row * 7919 % 1_000_003
}

#[test]
fn ids_and_row_counters_go_whatever_the_target_and_the_order() {
    for target in [mixed, grouped, amount] {
        for name in ["column 1", "Unnamed: 0", "PassengerId", "id_cliente", "用户ID", "序号", "Nr", "index"]
        {
            assert!(!is_used(name, 200, scattered, target), "{name}");
        }
        assert!(!is_used("customer_id", 200, |row| row / 4, target));
        for name in ["row", "X", "rivi", "ลำดับ"] {
            assert!(!is_used(name, 200, |row| row, target), "{name}");
            assert!(!is_used(name, 200, |row| row * 37 % 200 + 1, target), "{name}, shuffled");
            assert!(!is_used(name, 200, |row| if row == 50 { 49 } else { row }, target), "{name}, repeated");
        }
    }
    assert!(!is_used("rivi", 30, |row| row + 1, mixed));
    assert!(!is_used("rivi", 200, |row| row, |row| if row % 3 == 0 { Json::Null } else { mixed(row) }));
}

#[test]
fn numbers_that_follow_the_rows_go_where_the_classes_do_too() {
    let serials: [fn(u32) -> u32; 5] = [
        |row| 100_000 + 37 * row + scattered(row) % 30,
        |row| 1000 + 10 * row,
        |row| 1801 + row,
        |row| 9000 - 7 * row,
        |row| if row % 50 == 9 { 90_000 + row } else { 500 + row },
    ];
    for serial in serials {
        for name in ["customerid", "EMPID", "patient", "sample", "rivi"] {
            assert!(!is_used(name, 200, serial, grouped), "{name}");
            assert!(is_used(name, 200, serial, mixed) && is_used(name, 200, serial, amount), "{name}");
        }
        assert!(!is_used("sample", 200, serial, |row| json!(row / 50 % 2)));
        assert!(!is_used("sample", 200, serial, |row| grouped(if row % 90 == 5 { 199 - row } else { row })));
        assert!(is_used("sample", 200, serial, |row| json!(u32::from(row % 50 == 25))), "a rare class");
        assert!(["year", "年份", "Days"].iter().all(|name| is_used(name, 200, serial, grouped)));
    }
}

#[test]
fn measurements_stay() {
    for (name, first, last) in [
        ("YearsExperience", 1, 20),
        ("Hours", 1, 12),
        ("dose", 1, 30),
        ("temperature", 20, 60),
        ("x1", 0, 49),
        ("x1", 0, 99),
        ("Level", 1, 10),
    ] {
        assert!(is_used(name, last - first + 1, |row| first + row, amount), "{name}");
    }
    assert!(is_used("dose", 12, |row| row + 1, |row| json!(row / 6)));
    assert!(is_used("class_id", 200, |row| row % 5, grouped));
    for name in ["price", "paid", "price index", "number of visits"] {
        assert!(is_used(name, 200, scattered, grouped) && is_used(name, 200, |row| row / 2, grouped));
        assert!(is_used(name, 200, |row| 300 + row % 100 * 7 + row / 100, grouped), "sorted in each class");
    }
}

#[test]
fn a_counter_stays_where_it_is_the_only_feature() {
    let dataset = build(table((0..30).collect(), alternating(30)));
    assert!(dataset.feature_names == ["a"] && has_note(&dataset, NoteCode::KeptId));
}

#[test]
fn an_id_is_left_out_unless_it_is_asked_for() {
    let mut data = table((0..30).map(|row| format!("id{row}")).collect(), alternating(30));
    data["columns"].as_array_mut().unwrap().push(json!({ "name": "b", "values": alternating(30) }));
    let dataset = build(data.clone());
    assert!(dataset.feature_names == ["b"] && has_note(&dataset, NoteCode::LeftOut));
    data["features"] = json!(["b", "a"]);
    let error = try_build(data, 0).unwrap_err().0;
    assert_eq!((error.code, &error.path[..]), (Code::TooManyLevels, "data.features[1]"));
}

#[test]
fn tensors_are_used_as_given() {
    let dataset = build(json!({ "x": [[[1, 2, 3]], [[4, 5, 60]]], "y": [0, 0], "task": "classify" }));
    assert_eq!(dataset.train, Split { rows: 2, x: vec![1.0, 2.0, 3.0, 4.0, 5.0, 60.0], y: vec![0.0; 2] });
    assert_eq!((dataset.test, dataset.image, dataset.task), (dataset.train, Some([1, 3]), Task::numbered(2)));
}

#[test]
fn targets_may_be_a_column() {
    let with = |y| try_build(json!({ "x": [[1], [2]], "y": y, "task": "classify" }), 0);
    assert_eq!(with(json!([[2], [0]])).unwrap(), with(json!([2, 0])).unwrap());
    assert_eq!(with(json!([[2, 0]])).unwrap_err().0.code, Code::WrongShape);
}

#[test]
fn faults_name_their_field() {
    let with = |key: &str, value: Json| {
        let mut data = table(json!([1, 2, 3]), json!(["p", "q", "p"]));
        data[key] = value;
        data
    };
    let tensors = |x, y| json!({ "x": x, "y": y, "task": "classify", "test": { "x": [[1]], "y": [0] } });
    for (data, code, path) in [
        (json!({ "name": "digit" }), Code::UnknownName, "data.name"),
        (json!({ "name": "xor", "options": { "points": 1 } }), Code::OutOfRange, "data.options.points"),
        (with("target", json!("z")), Code::UnknownName, "data.target"),
        (with("task", json!("regress")), Code::TargetNotNumber, "data.target"),
        (with("features", json!(["y"])), Code::TargetAsFeature, "data.features[0]"),
        (with("features", json!([])), Code::NoFeatures, "data.features"),
        (table(json!([1]), json!([0, 1])), Code::WrongLength, "data.columns[0].values"),
        (table(json!([1, true]), json!([0, 1])), Code::WrongType, "data.columns[0].values[1]"),
        (table(json!([]), json!([])), Code::TargetConstant, "data.target"),
        (table(json!([1, 2]), json!(["p", "q"])), Code::TargetAllDifferent, "data.target"),
        (tensors(json!([]), json!([])), Code::Empty, "data.x"),
        (tensors(json!(1), json!([0])), Code::WrongRank, "data.x"),
        (tensors(json!([[1]]), json!([0.5])), Code::WrongType, "data.y[0]"),
        (tensors(json!([[1]]), json!([1e9])), Code::OverLimit, "data.y[0]"),
        (tensors(json!([[1, 2]]), json!([0])), Code::WrongShape, "data.test.x"),
    ] {
        let error = try_build(data, 0).unwrap_err().0;
        assert_eq!((error.code, &error.path[..]), (code, path));
    }
    let iris =
        DataSpec::read(&Field::new(&json!({ "data": { "name": "iris" } }).into(), ""), 0, Ids::LeftOut)
            .unwrap();
    assert_eq!(iris.build(b"<!doctype html>").unwrap_err().0.code, Code::WrongDataFile);
}
