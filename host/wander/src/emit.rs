//! Compiles IR to a core module, with its imports and a start function that registers each program.

mod collections;
mod control;
mod emitter;
mod integers;
mod maps;
mod numbers;
mod tick;
mod values;
mod vars;

use indexmap::IndexMap;
use wasm_encoder::ValType::{F64, I32};
use wasm_encoder::{
    BranchHints, CodeSection, DataCountSection, DataSection, ElementSection, Elements, EntityType,
    Function, FunctionSection, HeapType, ImportSection, MemoryType, Module, NameMap, NameSection,
    RefType, StartSection, TableType, TypeSection, ValType,
};

use crate::Program;

type Signature = (Vec<ValType>, Vec<ValType>);

/// What the runtime exports besides the builtins, which take and give values.
const RUNTIME_SUPPORT: &[(&str, &[ValType], &[ValType])] = &[
    ("buffer", &[I32], &[I32]),
    ("register", &[I32, I32], &[]),
    ("var", &[I32], &[F64]),
    ("set_var", &[F64, I32], &[F64]),
    ("truthy", &[F64], &[I32]),
    ("unwind", &[I32], &[]),
    ("too_deep", &[], &[]),
    ("save_local", &[F64], &[]),
    ("restore_local", &[], &[F64]),
    ("suspend", &[I32], &[]),
    ("resume_point", &[], &[I32]),
];

/// The address of the runtime's registers.
const REGISTERS: i32 = wander_abi::REGISTERS.start as i32;

/// The runtime's functions that the module calls.
#[derive(Default)]
struct Imports(IndexMap<&'static str, Signature>);

impl Imports {
    fn index(&mut self, symbol: &'static str) -> u32 {
        let entry = self.0.entry(symbol);
        let index = entry.index() as u32;
        entry.or_insert_with(|| match RUNTIME_SUPPORT.iter().find(|(name, ..)| *name == symbol) {
            Some((_, parameters, results)) => (parameters.to_vec(), results.to_vec()),
            None => (vec![F64; crate::builtins::get(symbol).parameters.len()], vec![F64]),
        });
        index
    }
}

#[derive(Default)]
struct Builder {
    imports: Imports,
    /// The number of the first function that is not imported.
    first: u32,
    signatures: indexmap::IndexSet<Signature>,
    functions: FunctionSection,
    code: CodeSection,
    hints: BranchHints,
    names: NameMap,
    data: DataSection,
}

impl Builder {
    fn add(&mut self, name: &str, signature: Signature, body: &Function) -> u32 {
        let index = self.first + self.functions.len();
        self.functions.function(self.signatures.insert_full(signature).0 as u32);
        self.code.function(body);
        self.names.append(index, name);
        index
    }

    fn add_program(&mut self, program: &Program) {
        let first = self.first + self.functions.len();
        for function in &program.functions {
            // A `fn` is also told how many more calls may be nested.
            let parameters =
                function.parameters.map(|count| [vec![F64; count as usize], vec![I32]].concat());
            let (body, hints) = control::emit(program, function, first, &mut self.imports);
            let index =
                self.add(&function.name, (parameters.unwrap_or_default(), vec![F64]), &body);
            self.hints.function_hints(index, hints);
        }
        for behavior in &program.manifest.behaviors {
            let (body, hints) = tick::emit(program, behavior, first, &mut self.imports);
            let index =
                self.add(&format!("tick of {}", behavior.name), (Vec::new(), vec![I32]), &body);
            self.hints.function_hints(index, hints);
        }
    }

    /// It puts all functions so far in the runtime's table, and says where each program's begin, and
    /// where its behaviors' ticks do.
    fn add_start(&mut self, programs: &[&Program]) -> u32 {
        let (mut start, table_start) = (Function::new([(1, I32)]), 0);
        let (mut code, count, mut first) = (start.instructions(), self.functions.len() as i32, 0);
        code.ref_null(HeapType::FUNC).i32_const(count).table_grow(0).local_tee(table_start);
        code.i32_const(0).i32_const(count).table_init(0, 0);
        for program in programs {
            let manifest =
                postcard::to_allocvec(&program.manifest).expect("a manifest is plain data");
            let length = manifest.len() as i32;
            code.i32_const(length)
                .call(self.imports.index("buffer"))
                .i32_const(0)
                .i32_const(length)
                .memory_init(0, self.data.len());
            for count in [program.functions.len(), program.manifest.behaviors.len()] {
                code.local_get(table_start).i32_const(first).i32_add();
                first += count as i32;
            }
            code.call(self.imports.index("register"));
            self.data.passive(manifest);
        }
        code.end();
        self.add("start", Signature::default(), &start)
    }

    /// Builds all functions, and also returns the start function's index. Call indices are correct
    /// only if `imports` is already complete.
    fn filled(programs: &[&Program], imports: Imports) -> (Self, u32) {
        let mut builder = Self { first: imports.0.len() as u32, imports, ..Self::default() };
        (0..)
            .zip(builder.imports.0.keys())
            .for_each(|(index, symbol)| builder.names.append(index, &format!("rt_{symbol}")));
        programs.iter().for_each(|program| builder.add_program(program));
        let start = builder.add_start(programs);
        (builder, start)
    }

    fn import_section(&mut self) -> ImportSection {
        let mut section = ImportSection::new();
        for (symbol, signature) in &self.imports.0 {
            let signature = self.signatures.insert_full(signature.clone()).0 as u32;
            section.import("runtime", &format!("rt_{symbol}"), EntityType::Function(signature));
        }
        let memory = MemoryType {
            minimum: 0,
            maximum: None,
            memory64: false,
            shared: false,
            page_size_log2: None,
        };
        let table = TableType {
            element_type: RefType::FUNCREF,
            minimum: 0,
            maximum: None,
            table64: false,
            shared: false,
        };
        section.import("runtime", "memory", memory).import(
            "runtime",
            "__indirect_function_table",
            table,
        );
        section
    }
}

/// One core module that holds these programs. It exports nothing: when it is instantiated
/// against the runtime, it hands over each program's manifest and functions.
pub fn link(programs: &[&Program]) -> Vec<u8> {
    // Imports are numbered before functions, so a first pass finds out which are needed.
    let (mut builder, function_index) = crate::stack::with_deep_stack(|| {
        let (trial, _) = Builder::filled(programs, Imports::default());
        Builder::filled(programs, trial.imports)
    });

    let (imports, mut types) = (builder.import_section(), TypeSection::new());
    for (parameters, results) in &builder.signatures {
        types.ty().function(parameters.iter().copied(), results.iter().copied());
    }
    let (mut elements, mut names) = (ElementSection::new(), NameSection::new());
    elements.passive(Elements::Functions((builder.first..function_index).collect()));
    names.functions(&builder.names);
    let mut module = Module::new();
    module.section(&types).section(&imports).section(&builder.functions);
    module
        .section(&StartSection { function_index })
        .section(&elements)
        .section(&DataCountSection { count: builder.data.len() });
    module.section(&builder.hints).section(&builder.code).section(&builder.data).section(&names);
    module.finish()
}

impl Program {
    /// Its module, as WebAssembly text.
    pub fn disassemble(&self) -> String {
        wasmprinter::print_bytes(link(&[self])).expect("we emit valid modules")
    }
}
