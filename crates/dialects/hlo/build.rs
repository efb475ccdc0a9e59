fn main() -> std::io::Result<()> {
    let mut names = mlir_analyzer_names::Names::read()?;
    names.add("stablehlo", "stablehlo.", "ops.defs")?;
    names.add("mhlo", "mhlo.", "ops.defs")?;
    // Bare mnemonics, for the rows and patterns that serve both dialects.
    for file in ["ops.defs", "stablehlo.dialect", "mhlo.dialect"] {
        names.add("hlo", "", file)?;
    }
    names.write()
}
