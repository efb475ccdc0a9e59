import _thread
import pickle
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import mlir_analyzer as ma
import numpy as np
import pytest
from mlir_analyzer import _tensorflow

ROOT = Path(__file__).parents[3]

MODEL = """// größe 🙂
func.func @main(%x: tensor<?x2xf32>, %y: tensor<2xf32>) -> tensor<?xf32> {
  %p = stablehlo.dot_general %x, %y, contracting_dims = [1] x [0] : (tensor<?x2xf32>, tensor<2xf32>) -> tensor<?xf32>
  %sum = stablehlo.add %p, %p : tensor<?xf32> loc("dense"("net.py":4:2))
  %r = call @same(%sum) : (tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}
func.func @same(%v: tensor<?xf32>) -> tensor<?xf32> {
  %c = stablehlo.constant dense<[[1, 2]]> : tensor<1x2xi8>
  return %v : tensor<?xf32>
}
"""


@pytest.fixture
def file():
    return ma.File(MODEL)


def test_ops_lead_to_their_values_and_back(file):
    product, total, call, _ = file.functions["main"].ops()
    assert (total.name, total.line, total.results[0].shape) == ("stablehlo.add", 4, (None,))
    assert total.results[0].symbols == {0: "dim(%x, 0)"}
    assert total.operands[0].producer == product
    assert product.results[0].uses == [(total, 0), (total, 1)]
    assert call.callees() == [file.functions["same"]] and file.functions["same"].callers() == [call]
    assert (total.source_lines, total.source_names) == ([("net.py", 4, 2)], ["dense"])
    assert product.attribute("dot_dimension_numbers")["lhs_contracting_dimensions"] == [1]
    assert total.results[0].type == "tensor<?xf32>" and total.results[0].type.element.width == 32


def test_a_constant_is_an_array(file):
    constant = file.query("*.constant")[0].results[0].constant
    assert (constant.dtype, constant.tolist()) == (np.int8, [[1, 2]])


def test_offsets_index_the_text(file):
    start = MODEL.index("%sum)")
    file.edit(start, start + 4, "%smu")
    [error] = file.diagnostics()
    assert (error.code, file.text[error.start : error.end]) == ("undefined-value", "%smu")
    assert file.op_at(start).name == "func.call"
    file.edit(error.fix.start, error.fix.end, error.fix.replacement)
    assert file.text == MODEL
    with pytest.raises(ma.Error, match="not a range"):
        file.edit(0, len(MODEL) + 1, "")


def test_a_handle_from_before_an_edit_is_refused(file):
    op = file.ops()[0]
    file.edit(0, 0, "\n")
    with pytest.raises(ma.StaleError):
        _ = op.name


def test_running_gives_arrays(file):
    x, y = np.arange(6, dtype=np.float32).reshape(2, 3).T, np.array([0.5, -1])
    np.testing.assert_array_equal(file.run(x, y), [2 * x @ y])
    with pytest.raises(ma.Error, match="2 arguments"):
        file.run()


def test_an_exception_carries_the_diagnostics():
    with pytest.raises(ma.DiagnosticsError) as raised:
        ma.File("func.func @f() {\n  return %x : i32\n}").run_passes("cse")
    assert [(it.line, it.code) for it in pickle.loads(pickle.dumps(raised.value)).diagnostics][-1] == (
        2,
        "undefined-value",
    )
    with pytest.raises(ma.PatternError) as raised:
        ma.File("").query("tf.Relu(")
    assert raised.value.column == 9


def test_a_query_runs_only_for_what_changed(file):
    size = ma.Query(lambda function: len(function.ops()))
    assert [size(it) for it in file.functions.values()] == [4, 2]
    at = MODEL.index("  %sum")
    file.edit(at, at, "  %n = stablehlo.negate %p : tensor<?xf32>\n")
    assert ([size(it) for it in file.functions.values()], size.executions) == ([5, 2], 3)


def test_a_lint_reports_with_a_fix_and_its_exception_is_raised(file):
    @file.add_lint
    def no_sums(function):
        for op in function.ops():
            if op.name == "stablehlo.add":
                yield ma.Finding(op, "<b>a sum</b>", op.text.replace("add", "maximum"))

    found = file.diagnostics()
    assert (found[0].code, found[0].line, "maximum" in found[0].fix.replacement) == ("no-sums", 4, True)
    assert "&lt;b&gt;a sum" in found._repr_html_()
    file.add_lint(lambda function: file.edit(0, 0, " "))
    with pytest.raises(RuntimeError, match="cannot change"):
        file.diagnostics()


def test_threads_share_a_file(file):
    file.add_lint(lambda function: [(function.op, function.name)])

    def work(_):
        file.edit(0, 0, "// é\n")
        return [it.message for it in file.diagnostics() if it.code == "lint"]

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, range(40))) == [["main", "same"]] * 40


def test_a_summary_is_a_table(file):
    assert "stablehlo.dot_general" in file.functions["main"].summary()._repr_html_()


def test_a_path_is_read_with_its_project():
    kernel = ma.load(ROOT / "testdata/project/test/kernel.mlir")
    assert [op.name for op in kernel.functions["sum"].ops()][:2] == ["toy.unbox", "toy.add"]
    with pytest.raises(FileNotFoundError):
        ma.load("absent.mlir")
    with pytest.raises(TypeError, match="cannot load a int"):
        ma.load(1)


def test_the_package_has_the_program():
    program = Path(sys.executable).with_name("mlir-analyzer")
    done = subprocess.run([program, "check", "-"], input=b"return %x", capture_output=True, check=False)
    assert done.returncode == 1 and b"error[" in done.stderr


def test_the_examples_of_the_manual_run(monkeypatch):
    monkeypatch.chdir(ROOT)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text(), re.DOTALL)
    assert examples
    exec("".join(examples), {})  # noqa: S102


def test_an_implied_op_has_no_text_to_fix():
    file = ma.File("""\ufefffunc.func @main(%x: tensor<2xf32>, %z: tensor<f32>) -> tensor<f32> {
      %0 = stablehlo.reduce(%x init: %z) applies stablehlo.add across dimensions = [0]
        : (tensor<2xf32>, tensor<f32>) -> tensor<f32> loc("a.py":3:1)
      return %0 : tensor<f32>
    }""")
    [op] = file.query("stablehlo.add [loc = a.py:3]")
    assert (op.is_written, op.span, op.text) == (False, None, "")
    file.add_lint(lambda function: ma.Finding(function.ops()[1], "a sum", "anything"))
    assert [(it.line, it.fix) for it in file.diagnostics()] == [(2, None)]


def test_an_interrupt_stops_a_run():
    file = ma.File("func.func @main() {\n  cf.br ^again\n^again:\n  cf.br ^again\n}")
    threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        file.run()
    assert not file.diagnostics()


def test_what_a_tensorflow_function_captures_becomes_constants_and_variables():
    handle = "tensor<!tf_type.resource>"
    file = ma.File(f"""func.func @main(%arg0: tensor<2xf32>, %arg1: {handle}, %arg2: {handle}) -> tensor<2xf32> attributes {{tf.entry_function = {{inputs = "x,v,w"}}}} {{
      %0 = "tf.ReadVariableOp"(%arg1) : ({handle}) -> tensor<2xf32>
      %1 = "tf.Const"() <{{value = dense<1.0> : tensor<1xf32>}}> : () -> tensor<1xf32>
      "tf.AssignAddVariableOp"(%arg2, %1) : ({handle}, tensor<1xf32>) -> ()
      %2 = "tf.ReadVariableOp"(%arg2) : ({handle}) -> tensor<1xf32>
      %3 = "tf.Mul"(%arg0, %0) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
      %4 = "tf.AddV2"(%3, %2) : (tensor<2xf32>, tensor<1xf32>) -> tensor<2xf32>
      return %4 : tensor<2xf32>
    }}""")
    frozen = ma.File(_tensorflow._with_captures(file, [np.float32([2, 3]), np.float32([10])]))
    assert frozen.query("tf.Mul(*, tf.Const)") and 'inputs = "x"' in frozen.text
    assert frozen.functions["main"].summary().parameters.known == 3
    assert frozen.run([1, 1])[0].tolist() == [13, 14]


def test_a_graph_is_a_page_in_which_names_stay_text(tmp_path):
    graph = ma.File('func.func @f() {\n  "my.</iframe>\\22"() : () -> ()\n  return\n}').graph()
    graph.save(tmp_path / "f.html")
    assert (tmp_path / "f.html").read_text(encoding="utf-8") == graph.html
    assert "my.\\u003c/iframe>" in graph.html
    assert graph._repr_html_().count("<") == 2
