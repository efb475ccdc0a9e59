//! Times a search, and the same one after each of some edits to an op that it finds:
//! `cargo run --release --example query_again -- model.mlir 'arith.addf(linalg.matmul, *)'`.

use std::time::Instant;

use mlir_analyzer::{Error, File};

fn main() -> Result<(), Error> {
    let [path, pattern] = [1, 2].map(|index| std::env::args().nth(index).unwrap_or_default());
    let text = std::fs::read_to_string(&path)
        .map_err(|error| Error::Unreadable(format!("{path}: {error}")))?;
    let start = Instant::now();
    let mut file = File::new(&text)?;
    let found = file.query(&pattern)?;
    println!("first {:.2} ms, {} matches", start.elapsed().as_secs_f64() * 1e3, found.len());

    let places = found.iter().rev().step_by(found.len() / 15 + 1).filter_map(|op| op.range());
    let mut times = Vec::new();
    for place in places.collect::<Vec<_>>() {
        let start = Instant::now();
        file.edit(place.start..place.start, "%added = arith.constant 0 : i32\n")?;
        file.query(&pattern)?;
        times.push(start.elapsed());
    }
    times.sort();
    if let Some(median) = times.get(times.len() / 2) {
        println!("again {:.2} ms", median.as_secs_f64() * 1e3);
    }
    Ok(())
}
