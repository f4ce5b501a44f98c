//! Printing a traced program as WebAssembly SIMD, and having the host compile it.
//!
//! An interpreter loads and stores every intermediate, which costs several times the arithmetic.
//! Each instruction here is the one that `F32x4` uses, so the results have the same bits.

use crate::lane::{EXP_ROUNDER, EXP_SERIES, F32x4, Instruction, LN_2_PARTS, Op, Program};
use js_sys::{Function, Object, Reflect, Uint8Array, WebAssembly};
use std::cell::RefCell;
use std::rc::Rc;
use wasm_bindgen::{JsCast, JsValue};

/// The host optimises a function once it is hot, which is worth keeping after its last user has gone.
const ROUTINES_KEPT: usize = 128;

/// Opcodes, from the WebAssembly specification's binary format.
#[derive(Clone, Copy)]
pub enum Plain {
    LessThan = 0x49,
    Add = 0x6a,
    Sub = 0x6b,
    Mul = 0x6c,
    ToFloat = 0xb3,
}

/// The same for vector instructions, which have a prefix.
#[derive(Clone, Copy)]
pub enum Vector {
    Load = 0x00,
    LoadSplat = 0x09,
    Store = 0x0b,
    Constant = 0x0c,
    Splat = 0x13,
    Equal = 0x41,
    NotEqual = 0x42,
    Less = 0x43,
    LessEqual = 0x45,
    And = 0x4e,
    Or = 0x50,
    Select = 0x52,
    Floor = 0x68,
    ShiftLeft = 0xab,
    ShiftRight = 0xad,
    AddBits = 0xae,
    MaxBits = 0xb9,
    Abs = 0xe0,
    Neg = 0xe1,
    Sqrt = 0xe3,
    Add = 0xe4,
    Sub = 0xe5,
    Mul = 0xe6,
    Div = 0xe7,
    Min = 0xea,
    Max = 0xeb,
    /// Only where the host [`has_relaxed_simd`]. Its last bit differs between processors.
    RelaxedMultiplyAdd = 0x105,
}

/// What a routine's argument starts with. Through it, operations that wasm lacks come back to Rust.
#[repr(C)]
pub struct Helper<'a> {
    operands: [F32x4; 3],
    program: &'a Program,
}

impl<'a> Helper<'a> {
    pub fn new(program: &'a Program) -> Self {
        Self { operands: [F32x4([0.0; 4]); 3], program }
    }

    /// As `Program::run` does it: in f64, rounded once. Lanes often agree, as on a step's number.
    extern "C" fn apply(&mut self, index: usize) {
        let Instruction::Apply(op, _) = self.program.instructions[index] else { return };
        let mut latest = None;
        for lane in 0..4 {
            let [a, b, c] = self.operands.map(|operand| operand.0[lane]);
            let key = [a.to_bits(), b.to_bits(), c.to_bits()];
            latest.take_if(|(known, _)| *known != key);
            let evaluate = || (key, op.evaluate(a.into(), b.into(), c.into()) as f32);
            self.operands[0].0[lane] = latest.get_or_insert_with(evaluate).1;
        }
    }
}

/// The body of a function of one pointer, which is local 0. Its other locals are 32-bit integers,
/// then a vector for each instruction of a program and any to spare.
pub struct Code {
    bytes: Vec<u8>,
    integers: usize,
    vectors: usize,
    /// The bits of the constants, each of which has a local after the others. They are set once, at the start.
    constants: Vec<u32>,
    /// The instruction last printed in this loop, if it is a comparison.
    comparison: Option<usize>,
}

/// LEB128. It is also right as a signed number, for one that is not negative.
fn push_number(bytes: &mut Vec<u8>, mut number: usize) {
    while number >= 0x40 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

impl Code {
    /// `integers` counts the argument.
    pub fn new(integers: usize, vectors: usize) -> Self {
        Self { bytes: Vec::new(), integers, vectors, constants: Vec::new(), comparison: None }
    }

    fn put(&mut self, opcode: &[u8], immediate: usize) -> &mut Self {
        self.bytes.extend_from_slice(opcode);
        push_number(&mut self.bytes, immediate);
        self
    }

    /// The local of a program's instruction.
    pub fn value(&self, index: usize) -> usize {
        self.integers + index
    }

    pub fn get(&mut self, local: usize) -> &mut Self {
        self.put(&[0x20], local)
    }

    pub fn set(&mut self, local: usize) -> &mut Self {
        self.put(&[0x21], local)
    }

    pub fn integer(&mut self, value: usize) -> &mut Self {
        self.put(&[0x41], value)
    }

    pub fn load_integer(&mut self, offset: usize) -> &mut Self {
        self.put(&[0x28, 2], offset)
    }

    pub fn plain(&mut self, opcode: Plain) -> &mut Self {
        self.bytes.push(opcode as u8);
        self
    }

    pub fn vector(&mut self, opcode: Vector) -> &mut Self {
        self.put(&[0xfd], opcode as usize)
    }

    /// A load or a store, at `offset` bytes from the address on the stack.
    pub fn memory(&mut self, opcode: Vector, offset: usize) -> &mut Self {
        self.vector(opcode).put(&[2], offset)
    }

    fn constant(&mut self, value: f32) -> &mut Self {
        self.bits(value.to_bits())
    }

    fn bits(&mut self, bits: u32) -> &mut Self {
        let at = self.constants.iter().position(|known| *known == bits).unwrap_or_else(|| {
            self.constants.push(bits);
            self.constants.len() - 1
        });
        self.get(self.integers + self.vectors + at)
    }

    /// Runs `body` once, and again while `counter`, raised by `stride`, is below the local `end`.
    pub fn repeat(&mut self, counter: usize, stride: usize, end: usize, body: impl FnOnce(&mut Self)) {
        self.bytes.extend([0x03, 0x40]);
        self.comparison = None;
        body(self);
        self.comparison = None;
        self.get(counter).integer(stride).plain(Plain::Add).set(counter);
        self.get(counter).get(end).plain(Plain::LessThan).bytes.extend([0x0d, 0, 0x0b]);
    }

    /// Sets the local of instruction `index`. `input` leaves an input on the stack.
    pub fn statement(&mut self, program: &Program, index: usize, input: &dyn Fn(&mut Self, usize)) {
        match program.instructions[index] {
            Instruction::Constant(value) => _ = self.constant(value as f32),
            Instruction::Input(at) => input(self, at as usize),
            Instruction::Apply(op, operands) => self.apply(program, op, operands, index),
        }
        self.set(self.value(index));
    }

    /// Leaves every bit set where the value of instruction `index` is not 0.
    fn mask(&mut self, program: &Program, index: usize) -> &mut Self {
        let (comparison, [a, b, _]) = match program.instructions[index] {
            Instruction::Apply(Op::Less, operands) => (Vector::Less, operands),
            Instruction::Apply(Op::LessEqual, operands) => (Vector::LessEqual, operands),
            Instruction::Apply(Op::Equal, operands) => (Vector::Equal, operands),
            _ => return self.get(self.value(index)).constant(0.0).vector(Vector::NotEqual),
        };
        let [a, b] = [a, b].map(|at| self.value(at as usize));
        self.get(a).get(b).vector(comparison)
    }

    fn is_nan(&mut self, local: usize) -> &mut Self {
        self.get(local).get(local).vector(Vector::NotEqual)
    }

    /// As `F32x4::exp`. The local `spare` may be overwritten.
    fn fast_exp(&mut self, x: usize, spare: usize) -> &mut Self {
        let shifted = |code: &mut Self| {
            code.get(x)
                .constant(std::f32::consts::LOG2_E)
                .vector(Vector::Mul)
                .constant(EXP_ROUNDER)
                .vector(Vector::Add);
        };
        self.get(x);
        for part in LN_2_PARTS {
            shifted(self);
            self.constant(EXP_ROUNDER)
                .vector(Vector::Sub)
                .constant(part)
                .vector(Vector::Mul)
                .vector(Vector::Sub);
        }
        self.set(spare).constant(EXP_SERIES[0]);
        for term in &EXP_SERIES[1..] {
            self.get(spare).vector(Vector::Mul).constant(*term).vector(Vector::Add);
        }
        shifted(self);
        self.bits(127).vector(Vector::AddBits).integer(23).vector(Vector::ShiftLeft).vector(Vector::Mul)
    }

    /// As `Rounding::apply` in f16. The local `spare` may be overwritten.
    fn nearest_f16(&mut self, x: usize, spare: usize) -> &mut Self {
        self.get(x).vector(Vector::Abs).constant(65536.0).vector(Vector::Min).set(spare).get(spare);
        // Beside this power of two, f32's values lie as far apart as f16's do beside x.
        for operation in [Vector::Add, Vector::Sub] {
            self.get(spare).bits(0xff << 23).vector(Vector::And).bits(113 << 23).vector(Vector::MaxBits);
            self.bits(13 << 23).vector(Vector::AddBits).vector(operation);
        }
        // Times 2¹¹², 65,536 overflows.
        self.bits((127 + 112) << 23).vector(Vector::Mul).bits((127 - 112) << 23).vector(Vector::Mul);
        self.get(x).bits(1 << 31).vector(Vector::And).vector(Vector::Or)
    }

    fn apply(&mut self, program: &Program, op: Op, operands: [u32; 3], index: usize) {
        let [a, b, c] = operands.map(|at| self.value(at as usize));
        // Straight after a comparison its operands are still at hand, and its mask can be used as it is.
        let compares_here = self.comparison == Some(operands[0] as usize);
        self.comparison = matches!(op, Op::Less | Op::LessEqual | Op::Equal).then_some(index);
        match op {
            Op::Neg => self.get(a).vector(Vector::Neg),
            Op::Sqrt => self.get(a).vector(Vector::Sqrt),
            Op::Abs => self.get(a).vector(Vector::Abs),
            Op::Floor => self.get(a).vector(Vector::Floor),
            Op::Add => self.get(a).get(b).vector(Vector::Add),
            Op::Sub => self.get(a).get(b).vector(Vector::Sub),
            Op::Mul => self.get(a).get(b).vector(Vector::Mul),
            Op::Div => self.get(a).get(b).vector(Vector::Div),
            // These instructions keep only the first operand's NaN.
            Op::Max | Op::Min => {
                self.get(a).get(b).vector(if op == Op::Max { Vector::Max } else { Vector::Min });
                match program.instructions[operands[1] as usize] {
                    Instruction::Constant(value) if !value.is_nan() => self,
                    _ => self.is_nan(b).vector(Vector::Or),
                }
            }
            Op::Less | Op::LessEqual | Op::Equal => {
                self.mask(program, index).constant(1.0).vector(Vector::And)
            }
            Op::Select if compares_here => {
                self.get(b).get(c).mask(program, operands[0] as usize).vector(Vector::Select)
            }
            Op::Select => {
                self.get(b).get(c).get(a).constant(0.0).vector(Vector::NotEqual).vector(Vector::Select)
            }
            Op::RoundF32 => self.get(a),
            // As `nearest_bits`.
            Op::RoundBf16 => {
                self.get(a).get(a).integer(16).vector(Vector::ShiftRight).bits(1).vector(Vector::And);
                self.vector(Vector::AddBits)
                    .bits(0x7fff)
                    .vector(Vector::AddBits)
                    .is_nan(a)
                    .vector(Vector::Or);
                self.bits(0xffff_0000).vector(Vector::And)
            }
            Op::RoundF16 if cfg!(feature = "full") => self.nearest_f16(a, self.value(index)),
            Op::FastExp => self.fast_exp(a, self.value(index)),
            Op::Sign => {
                self.constant(1.0).constant(-1.0).constant(0.0).get(a).constant(0.0).vector(Vector::Less);
                self.vector(Vector::Select).constant(0.0).get(a).vector(Vector::Less).vector(Vector::Select)
            }
            _ => {
                for (at, operand) in [a, b, c].into_iter().enumerate() {
                    self.get(0).get(operand).memory(Vector::Store, at * size_of::<F32x4>());
                }
                self.get(0).integer(index).put(&[0x10], 0).get(0).memory(Vector::Load, 0)
            }
        };
    }

    /// A module that imports the memory and the helper, and exports this function.
    fn module(mut self) -> Vec<u8> {
        let (mut body, constants) = (std::mem::replace(&mut self.bytes, vec![2]), self.constants.clone());
        let (integers, vectors) = (self.integers, self.vectors);
        self.put(&[], integers - 1).put(&[0x7f], vectors + constants.len()).bytes.push(0x7b);
        for (at, bits) in constants.into_iter().enumerate() {
            self.vector(Vector::Constant).bytes.extend_from_slice(bytemuck::cast_slice(&[bits; 4]));
            self.set(integers + vectors + at);
        }
        self.bytes.append(&mut body);
        self.bytes.push(0x0b);
        let mut bodies = vec![1];
        push_number(&mut bodies, self.bytes.len());
        bodies.append(&mut self.bytes);
        let mut module = b"\0asm\x01\0\0\0".to_vec();
        for (id, section) in [
            // The types: two integers for the helper, and one for the function.
            (1, &b"\x02\x60\x02\x7f\x7f\x00\x60\x01\x7f\x00"[..]),
            (2, b"\x02\x04host\x06memory\x02\x00\x00\x04host\x06helper\x00\x00"),
            (3, b"\x01\x01"),
            (7, b"\x01\x03run\x00\x01"),
            (10, &bodies),
        ] {
            module.push(id);
            push_number(&mut module, section.len());
            module.extend_from_slice(section);
        }
        module
    }
}

/// A compiled function, which works in this instance's memory. It lies in the instance's table of
/// functions, so that a call does not pass through JavaScript.
#[derive(Clone)]
pub struct Routine(Rc<TableEntry>);

struct TableEntry(u32);

impl Drop for TableEntry {
    fn drop(&mut self) {
        FREE_ENTRIES.with_borrow_mut(|free| free.push(self.0));
    }
}

thread_local! {
    /// By their modules, the most recently asked for first.
    static ROUTINES: RefCell<Vec<(Vec<u8>, Option<Routine>)>> = const { RefCell::new(Vec::new()) };
    static FREE_ENTRIES: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) };
}

fn instantiate(module: &[u8]) -> Result<Routine, JsValue> {
    let (host, imports) = (Object::new(), Object::new());
    // In wasm, a function pointer is a place in the function table.
    let table: WebAssembly::Table = wasm_bindgen::function_table().unchecked_into();
    Reflect::set(&host, &"helper".into(), &table.get(Helper::apply as *const () as u32)?.into())?;
    Reflect::set(&host, &"memory".into(), &wasm_bindgen::memory())?;
    Reflect::set(&imports, &"host".into(), &host)?;
    let instance =
        WebAssembly::Instance::new(&WebAssembly::Module::new(&Uint8Array::from(module))?, &imports)?;
    let function: Function = Reflect::get(&instance.exports(), &"run".into())?.unchecked_into();
    let entry = TableEntry(FREE_ENTRIES.with_borrow_mut(Vec::pop).map_or_else(|| table.grow(1), Ok)?);
    table.set(entry.0, &function)?;
    Ok(Routine(Rc::new(entry)))
}

/// Whether the host knows the instructions that may fuse a multiplication with an addition.
pub fn has_relaxed_simd() -> bool {
    let mut code = Code::new(1, 1);
    code.get(1).get(1).get(1).vector(Vector::RelaxedMultiplyAdd).set(1);
    WebAssembly::validate(&Uint8Array::from(&code.module()[..])).unwrap_or(false)
}

impl Routine {
    /// None if the host refuses, as one may that limits what is compiled synchronously.
    pub fn new(code: Code) -> Option<Self> {
        let module = code.module();
        ROUTINES.with_borrow_mut(|kept| {
            let known = kept.iter().position(|(bytes, _)| *bytes == module).map(|at| kept.remove(at).1);
            let routine = known.unwrap_or_else(|| instantiate(&module).ok());
            let is_valid = || WebAssembly::validate(&Uint8Array::from(&module[..])).unwrap_or(true);
            assert!(routine.is_some() || is_valid(), "the printed module is invalid");
            kept.insert(0, (module, routine.clone()));
            kept.truncate(ROUTINES_KEPT);
            routine
        })
    }

    /// # Safety
    /// If a program was printed, `argument` starts with its [`Helper`]. Every address that
    /// the code works out from it is valid for what the code does there.
    pub unsafe fn run<T>(&self, argument: &mut T) {
        // SAFETY: the entry holds a function of one pointer for as long as this routine lives.
        let function = unsafe { std::mem::transmute::<usize, extern "C" fn(*mut T)>(self.0.0 as usize) };
        function(argument);
    }
}
