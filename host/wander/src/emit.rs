//! IR to a core module: its imports, and the start function that announces each program.

mod control;
mod values;

use wasm_encoder::ValType::{F64, I32};
use wasm_encoder::{
    BlockType, CodeSection, ConstExpr, DataCountSection, DataSection, ElementSection, Elements,
    EntityType, Function, FunctionSection, GlobalSection, GlobalType, ImportSection, MemoryType,
    Module, RefType, StartSection, TableType, TypeSection, ValType,
};

use crate::Program;

macro_rules! runtime {
    ($($case:ident $name:literal [$($parameter:ident)*] [$($result:ident)?]),+ $(,)?) => {
        /// The runtime's functions, by their index among the imports.
        #[derive(Clone, Copy)]
        enum Runtime { $($case),+ }

        const IMPORTS: &[(&str, &[ValType], &[ValType])] = &[$(($name, &[$($parameter),*], &[$($result)?])),+];
    };
}

runtime! {
    Buffer "rt_buffer" [I32] [I32],
    Register "rt_register" [I32] [],
    Meter "rt_meter" [] [I32],
    Call "rt_call" [F64 F64 F64 I32 I32] [F64],
    CallPushed "rt_call_pushed" [I32 I32] [F64],
    Push "rt_push" [F64] [],
    Pop "rt_pop" [] [F64],
    Text "rt_text" [I32] [F64],
    Var "rt_var" [I32] [F64],
    SetVar "rt_set_var" [F64 I32] [F64],
    Share "rt_share" [F64] [],
    Truthy "rt_truthy" [F64] [I32],
    Unwind "rt_unwind" [I32] [],
    Suspend "rt_suspend" [I32] [],
    ResumePoint "rt_resume_point" [] [I32],
}

/// The global that holds the address of the runtime's counters.
const METER: u32 = 0;

#[derive(Default)]
struct Builder {
    types: TypeSection,
    functions: FunctionSection,
    code: CodeSection,
}

impl Builder {
    fn signature(&mut self, parameters: &[ValType], results: &[ValType]) -> u32 {
        self.types.ty().function(parameters.iter().copied(), results.iter().copied());
        self.types.len() - 1
    }

    fn next_function(&self) -> u32 {
        IMPORTS.len() as u32 + self.functions.len()
    }

    fn add(&mut self, parameters: &[ValType], results: &[ValType], body: &Function) -> u32 {
        let (index, signature) = (self.next_function(), self.signature(parameters, results));
        self.functions.function(signature);
        self.code.function(body);
        index
    }

    fn imports(&mut self) -> ImportSection {
        let mut imports = ImportSection::new();
        for (name, parameters, results) in IMPORTS {
            imports.import(
                "runtime",
                name,
                EntityType::Function(self.signature(parameters, results)),
            );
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
        imports.import("runtime", "memory", memory).import(
            "runtime",
            "__indirect_function_table",
            table,
        );
        imports
    }

    /// Adds a program's functions, and returns the one that starts any of them by number.
    fn add_program(&mut self, program: &Program) -> u32 {
        let first = self.next_function();
        let mut entry = Function::new([]);
        let mut code = entry.instructions();
        let count = program.functions.len() as u32;
        (0..=count).for_each(|_| _ = code.block(BlockType::Empty));
        code.local_get(0).br_table(0..count, count).end();
        for function in &program.functions {
            let parameters = vec![F64; function.parameters.unwrap_or(0) as usize];
            let index = self.add(&parameters, &[F64], &control::emit(function, first));
            if function.parameters.is_none() {
                code.call(index).return_();
            }
            code.end();
        }
        code.unreachable().end();
        self.add(&[I32], &[F64], &entry)
    }
}

/// One core module that holds these programs. It exports nothing: when it is instantiated
/// against the runtime, it hands over each program's manifest and entry point.
pub fn link(programs: &[&Program]) -> Vec<u8> {
    let mut builder = Builder::default();
    let imports = builder.imports();
    let entries: Vec<_> = programs.iter().map(|program| builder.add_program(program)).collect();

    let (mut data, mut start) = (DataSection::new(), Function::new([]));
    let mut code = start.instructions();
    code.call(Runtime::Meter as u32).global_set(METER);
    for (program, entry) in programs.iter().zip(&entries) {
        let manifest = postcard::to_allocvec(&program.manifest).expect("a manifest is plain data");
        let length = manifest.len() as i32;
        code.i32_const(length)
            .call(Runtime::Buffer as u32)
            .i32_const(0)
            .i32_const(length)
            .memory_init(0, data.len());
        code.ref_func(*entry).i32_const(1).table_grow(0).call(Runtime::Register as u32);
        data.passive(manifest);
    }
    code.end();
    let start = StartSection { function_index: builder.add(&[], &[], &start) };

    let mut globals = GlobalSection::new();
    globals.global(
        GlobalType { val_type: I32, mutable: true, shared: false },
        &ConstExpr::i32_const(0),
    );
    let mut elements = ElementSection::new();
    elements.declared(Elements::Functions(entries.into()));

    let mut module = Module::new();
    module.section(&builder.types).section(&imports).section(&builder.functions).section(&globals);
    module.section(&start).section(&elements).section(&DataCountSection { count: data.len() });
    module.section(&builder.code).section(&data);
    module.finish()
}
