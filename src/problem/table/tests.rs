use super::*;
use crate::error::{Code, show_number};
use crate::problem::random::{Purpose, uniform};

/// As `name: value value | name: …`, with text in quotes and `_` for a missing cell.
fn show(bytes: impl AsRef<[u8]>) -> String {
    let table = read_table(bytes.as_ref(), "").unwrap_or_else(|error| panic!("{error:?}"));
    let column = |Column { name, cells }: &Column| {
        let cell = |row| match cells {
            _ if cells.is_missing(row) => "_".to_owned(),
            Cells::Numbers(values) => show_number(values[row]),
            Cells::Categories(categories) => format!("'{}'", categories.text(row).unwrap()),
        };
        format!("{name}: {}", (0..cells.len()).map(cell).collect::<Vec<_>>().join(" "))
    };
    table.columns.iter().map(column).collect::<Vec<_>>().join(" | ")
}

fn notes(text: &str) -> Vec<NoteCode> {
    read_table(text.as_bytes(), "").unwrap().notes.iter().map(|note| note.code).collect()
}

const CLEAN: &str = "size,weight,café\n1.5,-20,a b\n2.25,1300,é€\n3,0.5,a b\n";
const READ: &str = "size: 1.5 2.25 3 | weight: -20 1300 0.5 | café: 'a b' 'é€' 'a b'";

#[test]
fn files_as_people_save_them_read_like_the_clean_one() {
    let european = CLEAN.replace(',', ";").replace('.', ",");
    for text in [
        CLEAN.to_owned(),
        CLEAN.trim_end().to_owned(),
        format!("\u{feff}{CLEAN}\x1a"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "\n \n,,\n"),
        CLEAN.replace('\n', ",\n"),
        CLEAN.replacen('\n', ",\n", 1),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', " | "),
        CLEAN.replace(',', " ,\u{a0}"),
        CLEAN.replace(',', ",,"),
        CLEAN.replace("-20", "−2e1").replace("1300", "\"1,300\""),
        format!("\"{}\"", CLEAN.trim_end().replace(',', "\" , \"").replace('\n', "\"\n\"")),
        CLEAN.replace("-20", "20-"),
        CLEAN.replace("-20", "－２０").replace("1.5", "１．５"),
        CLEAN.replacen('\n', "\n%,$,\n", 1),
        CLEAN.replacen('\n', "\n[cm],(g),-\n", 1),
        format!("```csv\n{CLEAN}```\n"),
        format!("Fruit\n{CLEAN}"),
        format!("Fruit, by size\n\n{CLEAN}"),
        format!("Fruit, sizes, weights\n\n{CLEAN}"),
        format!("Fruit,,\nYear,2024,\n,,\n{CLEAN}"),
        format!("One\nTwo\nThree\nFour\nFive\n{CLEAN}"),
        format!("# {CLEAN}# the end\n"),
        format!("{CLEAN}Total,1280.5,\n\nSource: a market\n"),
        format!("{CLEAN}Average,426.8,\n"),
        format!("sep=;\n{european}"),
        format!("Fruit, by size\nMarket, north\n{european}"),
        european.replace("1300", "1.300"),
        european.replace("1300", "1\u{202f}300"),
        european.replace(';', "\t"),
        european,
    ] {
        assert_eq!(show(&text), READ, "{text}");
    }
}

#[test]
fn headers_are_told_from_data() {
    for (text, read) in [
        ("1,2,3\n4,5,6", "column 1: 1 4 | column 2: 2 5 | column 3: 3 6"),
        ("Title\n1.5,a\n2,b", "column 1: 1.5 2 | column 2: 'a' 'b'"),
        ("1,5;2,5\n3,5;4,5", "column 1: 1.5 3.5 | column 2: 2.5 4.5"),
        ("NA,a\n2,b", "column 1: _ 2 | column 2: 'a' 'b'"),
        ("red,x\nred,y", "column 1: 'red' 'red' | column 2: 'x' 'y'"),
        ("hue,tag\nred,x", "hue: 'red' | tag: 'x'"),
        ("land,2019,2020\nA,5,6\nB,7,8", "land: 'A' 'B' | 2019: 5 7 | 2020: 6 8"),
        ("0,1,2\n0.5,4,5", "0: 0.5 | 1: 4 | 2: 5"),
        (",0,1\n0,0.5,4\n1,1.5,5", "column 1: 0 1 | 0: 0.5 1.5 | 1: 4 5"),
        (",a,a,a (2)\n0,1,2,3", "column 1: 0 | a: 1 | a (3): 2 | a (2): 3"),
        ("x\n1\n2", "x: 1 2"),
        ("x  y\n 1 2 \n3   4", "x: 1 3 | y: 2 4"),
        ("#,hue\n1,#fff", "#: 1 | hue: '#fff'"),
        ("id,tags\n1,a;b\n2,c;d", "id: 1 2 | tags: 'a;b' 'c;d'"),
        ("a,b\n\"x,\"\"y\"\"\r\nz\",5\" nail", "a: 'x,\"y\"\nz' | b: '5\" nail'"),
    ] {
        assert_eq!(show(text), read, "{text}");
    }
}

#[test]
fn row_names_need_no_name_of_their_own() {
    let numbered = "column 1: 1 2 | a: 1.5 2.5 | b: 2 3";
    for (text, read) in [
        (
            ",colour,label\n0,red,yes\n1,blue,no\n2,red,yes",
            "column 1: 0 1 2 | colour: 'red' 'blue' 'red' | label: 'yes' 'no' 'yes'",
        ),
        (",colour\n7,red\n3,blue", "column 1: 7 3 | colour: 'red' 'blue'"),
        (",0,1\n0,5,6\n1,7,8", "column 1: 0 1 | 0: 5 7 | 1: 6 8"),
        (",red\n7,blue\n3,red", "column 1: _ 7 3 | column 2: 'red' 'blue' 'red'"),
        ("\"\",\"a\",\"b\"\n\"1\",1.5,2\n\"2\",2.5,3", numbered),
        ("\"a\" \"b\"\n\"1\" 1.5 2\n\"2\" 2.5 3", numbered),
        ("\"a\",\"b\"\n\"1\",1.5,2\n\"2\",2.5,3", numbered),
        ("a\tb\n1\t1.5\t2\n2\t2.5\t3", numbered),
        ("     a  b\n1  1.5  2\n2  2.5  3\n", numbered),
        ("\"a\"\n\"Fiat 128\" 1.5\n\"Volvo\" 2", "column 1: 'Fiat 128' 'Volvo' | a: 1.5 2"),
        ("\"a\"\n\"x\" \"p q\"\n\"y\" \"r\"", "column 1: 'x' 'y' | a: 'p q' 'r'"),
        ("Doses\n1;20\n2;30", "column 1: 1 2 | column 2: 20 30"),
    ] {
        assert_eq!(show(text), read, "{text}");
    }
}

#[test]
fn spaces_and_tabs_may_mix() {
    let cars = "column 1: 21 18.5 | column 2: 4 6 | column 3: 110 97 | column 4: 'red, wagon' 'a, \"b\"'";
    for text in [
        "21.0   4   110.0\t\"red, wagon\"\n18.5   6   97.00\t\"a, \"\"b\"\"\"\n",
        "21.0 4 110.0 \"red, wagon\" \n18.5\t6 \t97.00\t\"a, \"\"b\"\"\"",
    ] {
        assert_eq!(show(text), cars, "{text}");
    }
    for (text, read) in [
        ("Cars of 1970\n\na b\n1,5 2\n2,5 3\n3,5 4", "a: 1.5 2.5 3.5 | b: 2 3 4"),
        ("a\tb\n1 200\t5 kg\n2 300\t6 kg", "a: 1200 2300 | b: '5 kg' '6 kg'"),
        ("weight\n5 kg\n7 kg", "weight: '5 kg' '7 kg'"),
        ("price\n1 234\n2 345", "price: 1234 2345"),
    ] {
        assert_eq!(show(text), read, "{text}");
    }
    assert!(notes("1.5 2\tred wagon\n2.5 3\tvan").contains(&NoteCode::PackedNumbers));
}

#[test]
fn rows_that_sum_up_the_table_are_skipped_in_any_language() {
    let data = "name,a,b\nx,1,2\ny,3,4\nz,2,3\n";
    for foot in [
        "Total,6,9\nAverage,2,3",
        "Mean,2,3\nTotal:,6,9\nMax,3,4\nMin,1,2",
        "合计,6,9",
        "合 计,60,90\n平均,20,30",
        ",6,9",
        ",6,9\n,2,3",
        ",6,",
        "Yhteensä,6,9\nKeskiarvo,2,3",
        "All 3 shops,6,9\n\nSource: a market",
        "Total,6,9\nSource: ONS,,",
        ",6,9\nSource: ONS\n\nAll rights reserved",
        ",2,3\n,6,9",
        "Keskiarvo,2,3\nYhteensä,6,9",
        "Max,3,4\nTotal,6,9",
    ] {
        let text = format!("{data}{foot}");
        assert_eq!(show(&text), show(data), "{foot}");
        assert!(notes(&text).contains(&NoteCode::SkippedSummary), "{foot}");
    }
    assert_eq!(show("n;a\n1;0,33\n2;0,33\n3;0,33\nKaikki;0,99"), "n: 1 2 3 | a: 0.33 0.33 0.33");
    for foot in ["Max,3,4", ",6,8", "w,6,1", "w,2,3", "Total,6,9\nw,5,1"] {
        assert!(!notes(&format!("{data}{foot}")).contains(&NoteCode::SkippedSummary), "{foot}");
    }
    assert_eq!(show("k,a\nx,1\ny,1\nv,0\nw,0\nz,0\n,2"), "k: 'x' 'y' 'v' 'w' 'z' | a: 1 1 0 0 0");
    for text in [
        "a,b\nx,1\ny,2\nz,",
        "a,b\nx,1\ny,2\nz,\n\nSource: ONS",
        "a,b\nx,1\ny,2\nz,3",
        "a,b\n1,x\n2,y\n3,",
        "a,b\nAverage,1\nGood,5\nAverage,2",
    ] {
        assert_eq!(read_table(text.as_bytes(), "").unwrap().columns[0].cells.len(), 3, "{text}");
    }
}

#[test]
fn codes_stay_apart_and_spellings_merge() {
    for (cells, read, note) in [
        ("01 1 001", "'01' '1' '001'", Some(NoteCode::Codes)),
        ("01 1 02 2 -", "'01' '1' '02' '2' _", Some(NoteCode::Codes)),
        ("0132 1710 0905", "132 1710 905", None),
        ("00 07 07 99", "0 7 7 99", None),
        ("075 75 450", "75 75 450", None),
        ("0 10 100", "0 10 100", None),
        ("01.5 02 10", "1.5 2 10", None),
        ("Yes yes YES", "'Yes' 'Yes' 'Yes'", Some(NoteCode::MergedLevels)),
        ("NO no no Été été.", "'no' 'no' 'no' 'Été' 'Été'", Some(NoteCode::MergedLevels)),
        ("Y y N", "'Y' 'Y' 'N'", Some(NoteCode::MergedLevels)),
        ("Yes yes No no NO DK", "'Yes' 'Yes' 'No' 'No' 'No' 'DK'", Some(NoteCode::MergedLevels)),
        ("Sí sí NO no", "'Sí' 'Sí' 'NO' 'NO'", Some(NoteCode::MergedLevels)),
        ("Red RED mW MW", "'Red' 'Red' 'mW' 'MW'", Some(NoteCode::MergedLevels)),
        ("AaBb AABB aabb", "'AaBb' 'AABB' 'aabb'", Some(NoteCode::SimilarLevels)),
        ("Co CO No NO", "'Co' 'CO' 'No' 'NO'", Some(NoteCode::SimilarLevels)),
        ("Co CO Iron", "'Co' 'CO' 'Iron'", Some(NoteCode::SimilarLevels)),
        ("mPa MPa Mbps MBps", "'mPa' 'MPa' 'Mbps' 'MBps'", Some(NoteCode::SimilarLevels)),
        ("AA Aa aa", "'AA' 'Aa' 'aa'", Some(NoteCode::SimilarLevels)),
    ] {
        let text = format!("tag,n\n{},1", cells.replace(' ', ",1\n"));
        assert!(show(&text).starts_with(&format!("tag: {read} |")), "{}", show(&text));
        assert_eq!(notes(&text).first(), note.as_ref(), "{cells}");
    }
}

#[test]
fn a_few_leading_zeros_leave_a_long_column_numbers() {
    for (values, padded_rows) in [(400, 1), (5, 3), (100, 100)] {
        let number = |row| row % values;
        let cell = |row| format!("{}{}", if row < padded_rows { "0" } else { "" }, number(row));
        let column = |cell: &dyn Fn(u32) -> String| {
            show(format!("weight\n{}", (0..500).map(cell).collect::<Vec<_>>().join("\n")))
        };
        assert_eq!(column(&cell), column(&|row| number(row).to_string()));
    }
}

#[test]
fn numbers_and_gaps_are_read_as_meant() {
    for (text, read) in [
        ("a,b\nNA,None\n?,null\n-,x\n4,", "a: _ _ _ 4 | b: 'None' _ 'x' _"),
        ("a,b\n12.5%,$5\n7 %,\"($1,200.50)\"", "a: 0.125 0.07 | b: 5 -1200.5"),
        (
            "a,b\n $12.50 ,1\n $-   ,1\n $(4.00),1\n$ (1.00),1\n-$2,1\n$-3,1",
            "a: 12.5 0 -4 -1 -2 -3 | b: 1 1 1 1 1 1",
        ),
        ("a;b\n12,5 €;5%\n -   €;(2%)\n(4,00) €;(1)%", "a: 12.5 0 -4 | b: 0.05 -0.02 -0.01"),
        ("a,b\n1.234,1\n2.345,2", "a: 1.234 2.345 | b: 1 2"),
        ("a;b\n1,234;0,5\n2,345;2", "a: 1.234 2.345 | b: 0.5 2"),
        ("a;b\n1.234.567;1'000\n2.345;2", "a: 1234567 2345 | b: 1000 2"),
        ("a\n1\n2\n1\n2\n3+\n3+\n3+", "a: '1' '2' '1' '2' '3+' '3+' '3+'"),
    ] {
        assert_eq!(show(text), read, "{text}");
    }
}

#[test]
fn numbers_round_as_the_standard_parser_does() {
    for step in 0..20_000 {
        let draw = |index| uniform(0, Purpose::DataPoint, step, index);
        let text =
            format!("{:.*}e{}", (draw(0) * 20.0) as usize, draw(1) * 1e3, (draw(2) * 60.0) as i32 - 30);
        assert_eq!(numeral::read(&text, numeral::Mark::Point).unwrap().value, text.parse::<f64>().unwrap());
    }
}

#[test]
fn assumptions_are_noted() {
    assert_eq!(notes(CLEAN), []);
    use NoteCode::*;
    assert_eq!(notes("a,b\n1,Yes\n2,yes."), [MergedLevels]);
    assert_eq!(notes("Title\n1,5;\n2;3"), [Delimiter, NoHeader, SkippedLine, DecimalComma, MissingCells]);
    assert_eq!(notes("a\tb\n1.234\t1"), [Delimiter, AssumedDecimal]);
}

#[test]
fn what_is_ambiguous_is_refused_with_its_line() {
    let cases: &[(&[u8], Code, &str)] = &[
        (b"", Code::TableEmpty, ""),
        (b"a,b\n", Code::TableEmpty, ""),
        (b"PK\x03\x04", Code::TableBinary, ""),
        (b"a,b\n1,\x02", Code::TableBinary, "2"),
        (b"[{\"a\": 1}]", Code::TableNotDelimited, ""),
        (b"\xc3\xa9,b\r1,\xe9", Code::TableBinary, "2"),
        (b"a,b;c\nd,e;f", Code::TableDelimiter, "1"),
        (b"a,b\n1,\"x\n2,y\n", Code::TableQuote, "2"),
        (b"a,b\n1,\"x\n2,\"y\"\n", Code::TableQuote, "2"),
        (b"a,b\n\"x\ny\",1\n\nz\nw,2", Code::TableRagged, "5"),
        (b"a;b\n1,5;\"x\n2,5;y\n3,5;z\n", Code::TableQuote, "2"),
        (b"a;b\n1,5;x\n2,5\n3,5;z\n4,5;z", Code::TableRagged, "3"),
        (b"a,b\n1,2\n3,4,5", Code::TableRagged, "3"),
        (b"a,b\n1,5,2,5\n3,5,4,5", Code::TableRagged, "2"),
        (b"a,b,c\n1,2,\n1,2,5,\n4,5,6", Code::TableRagged, "3"),
        (b"1,2\n3,4,5\n6,7,8", Code::TableRagged, "1"),
        (b"a\n1,5\n2,5", Code::TableRagged, "2"),
        (b"a,b\n1,2\na,b\n3,4", Code::TableRepeatedHeader, "3"),
        (b"a,b\n1,2\n3,oops\n5,6", Code::TableStrayWord, "3"),
        (b"name,age\nBo,old\nAl,3\nCy,4", Code::TableStrayWord, "2"),
        (b"1.5,oops\n1,2\n3,4", Code::TableStrayWord, "1"),
        (b"a\n1\n1e999\n2", Code::TableStrayWord, "3"),
        (b"a;b\n1;1.234\n2;5", Code::TableAmbiguousNumber, "2"),
        (b"a,b\n1,\"1,234\"", Code::TableAmbiguousNumber, "2"),
        (b"a\tb\n1\t987\n2\t1.234", Code::TableAmbiguousNumber, "3"),
        (b"a;b\n1;1.5\n2;2,5", Code::TableMixedNumbers, "3"),
        (b"a\n5%\n7", Code::TableMixedNumbers, "3"),
    ];
    for (bytes, code, line) in cases {
        let text = String::from_utf8_lossy(bytes);
        let error = read_table(bytes, "file").expect_err(&text);
        assert_eq!((error.0.code, error.arg("line"), &error.0.path[..]), (*code, *line, "file"), "{text}");
    }
}

#[test]
fn too_many_columns_are_refused_whatever_divides_them() {
    assert_eq!(read_table("1;".repeat(5000).as_bytes(), "").unwrap_err().0.code, Code::OverLimit);
}

#[test]
fn any_jumble_gives_a_sound_table_or_an_error() {
    let pieces: Vec<_> =
        ",~,~;~\t~ ~|~\n~\n~\n~\r~\"~\"\"~1~0~234~.~-~e~%~$~(~)~a~é~#~# ~NA~total~sep=~\u{feff}~\0"
            .split('~')
            .collect();
    for case in 0..6000 {
        let draw =
            |index, count: usize| (uniform(1, Purpose::DataPoint, case, index) * count as f64) as usize;
        let mut bytes: Vec<_> =
            (2..draw(0, 30) as u32).flat_map(|i| pieces[draw(i, pieces.len())].bytes()).collect();
        if case % 4 == 0 {
            bytes.truncate(draw(1, 30));
        }
        if let Ok(Table { columns, .. }) = read_table(&bytes, "") {
            let rows = columns[0].cells.len();
            assert!(rows > 0 && columns.iter().all(|column| column.cells.len() == rows));
        }
    }
}
