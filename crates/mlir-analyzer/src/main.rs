//! The `mlir-analyzer` command.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    mlir_analyzer::main(&mlir_analyzer::Settings::default())
}
