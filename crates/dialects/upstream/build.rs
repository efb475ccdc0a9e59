fn main() -> std::io::Result<()> {
    mlir_analyzer_names::Names::read()?.write()
}
