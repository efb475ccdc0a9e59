//! Large files of the kinds that exporters write. They use only dialects that LLVM's tools read.

use fastrand::Rng;

pub(super) const NAMES: [&str; 4] = ["many", "giant", "debug", "weights"];

/// Residual blocks from `%h0` on, until they take `bytes`. Gives them and the last value.
fn blocks(rng: &mut Rng, bytes: usize) -> (String, String) {
    let (mut text, mut count) = (String::new(), 0);
    while text.len() < bytes {
        let (n, ty) = (count + 1, "tensor<16x128xf32>");
        let inner = 32 * rng.u32(1..16);
        let [up, wide, down] =
            [(128, inner), (16, inner), (inner, 128)].map(|(a, b)| format!("tensor<{a}x{b}xf32>"));
        let [first, second] = [(); 2].map(|()| format!("{:.5}", rng.f32() - 0.5));
        let activation = ["tanh", "erf", "exp"][rng.usize(..3)];
        text += &format!(
            "  %up{n} = arith.constant dense<{first}> : {up}
  %down{n} = arith.constant dense<{second}> : {down}
  %empty{n} = tensor.empty() : {wide}
  %zeros{n} = linalg.fill ins(%zero : f32) outs(%empty{n} : {wide}) -> {wide}
  %wide{n} = linalg.matmul ins(%h{count}, %up{n} : {ty}, {up}) outs(%zeros{n} : {wide}) -> {wide}
  %act{n} = math.{activation} %wide{n} : {wide}
  %out{n} = linalg.matmul ins(%act{n}, %down{n} : {wide}, {down}) outs(%h{count} : {ty}) -> {ty}
  %h{n} = arith.addf %out{n}, %h{count} : {ty}
"
        );
        count = n;
    }
    (text, format!("%h{count}"))
}

fn function(name: &str, start: &str, (body, last): (String, String)) -> String {
    let ty = "tensor<16x128xf32>";
    format!(
        "func.func @{name}(%input: {ty}) -> {ty} {{\n  %zero = arith.constant 0.0 : f32\n  \
         %h0 = {start}\n{body}  return {last} : {ty}\n}}\n"
    )
}

/// `None` if no workload has that name.
pub(super) fn make(name: &str, bytes: usize) -> Option<String> {
    let (rng, ty) = (&mut Rng::with_seed(1), "tensor<16x128xf32>");
    let start = format!("math.absf %input : {ty}");
    let mut text = String::new();
    match name {
        "giant" => text = function("main", &start, blocks(rng, bytes)),
        "many" => {
            let mut count = 0;
            while text.len() < bytes {
                let call = || format!("call @f{}(%input) : ({ty}) -> {ty}", count / 2);
                let length = rng.usize(500..7000);
                let start = if count == 0 { start.clone() } else { call() };
                text += &function(&format!("f{count}"), &start, blocks(rng, length));
                count += 1;
            }
            text += &function("main", &start, blocks(rng, 2000));
        }
        "debug" => {
            let (body, last) = blocks(rng, bytes / 2);
            let located =
                body.lines().enumerate().map(|(at, line)| format!("{line} loc(#loc{at})\n"));
            text = function("main", &start, (located.collect(), last));
            text.extend((0..body.lines().count()).map(|at| {
                format!(
                    "#loc{at} = loc(\"encoder/block{}/dense\"(\"net.py\":{}:4))\n",
                    at / 8,
                    at % 700 + 1
                )
            }));
        }
        "weights" => {
            let (count, mut body) = (bytes / (16 * 128 * 8), String::new());
            for n in 1..=count {
                let hex: String = (0..16 * 128).map(|_| format!("{:08X}", rng.u32(..))).collect();
                body += &format!("  %w{n} = arith.constant dense<\"0x{hex}\"> : {ty}\n");
                body += &format!("  %h{n} = arith.addf %w{n}, %h{} : {ty}\n", n - 1);
            }
            text = function("main", &start, (body, format!("%h{count}")));
        }
        _ => return None,
    }
    Some(text)
}
