# pre-commit builds the wheel of pyproject.toml: its own support for Rust cannot build a workspace.
- id: mlir-analyzer-check
  name: mlir-analyzer check
  description: Parse and verify MLIR files, and infer their shapes
  entry: mlir-analyzer check
  language: python
  files: \.(mlir|ttir|ttgir|ttsharedir|glir)$
  require_serial: true

- id: mlir-analyzer-fmt
  name: mlir-analyzer fmt
  description: Format MLIR files
  entry: mlir-analyzer fmt
  language: python
  files: \.(mlir|ttir|ttgir|ttsharedir|glir)$
