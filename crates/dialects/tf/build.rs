fn main() -> std::io::Result<()> {
    let mut names = mlir_analyzer_names::Names::read()?;
    names.add("quantization", "quantization.", "quantfork.dialect")?;
    // Bare mnemonics, for the rows that serve the dialect under both of its names.
    names.add("quant_casts", "", "quantfork.dialect")?;
    names.write()
}
