//! The recurrent layers that a model's author has marked with hints.

use mlir_analyzer_ir::{Attr, Type};
use mlir_analyzer_rewrite::{Building, Match, Matched, OrMiss, Pattern, pattern};
use mlir_analyzer_tensor::require;

use crate::names::tfl;
use crate::passes::builders::{ACTIVATION, Tfl};

pub(super) const PATTERNS: &[Pattern] = &[
    pattern!(&["tf.UnidirectionalSequenceLstm"], lstm),
    pattern!("legalize_unidirectional_sequence_rnn", &["tf.UnidirectionalSequenceRnn"], |m| {
        m.attr(PRESENT)?;
        replace_last(m, m.build(tfl::UNIDIRECTIONAL_SEQUENCE_RNN, m.operands::<5>()?))
    }),
];

/// The indices of the operands that are more than placeholders.
const PRESENT: &str = "_tflite_input_indices";
const LSTM_OPERANDS: usize = 24;

fn lstm(m: Match<'_>) -> Matched {
    let (present, absent) = (m.ints(PRESENT)?, m.no_value());
    let operand = |index| match present.contains(&(index as i64)) {
        true => m.operand(index).because("it lacks an operand that it says is present"),
        false => Ok(absent),
    };
    let operands: Vec<_> = (0..LSTM_OPERANDS).map(operand).collect::<Matched<_>>()?;
    let no_clip = Attr::float(0.0, Type::f32());
    let lstm = m.build(tfl::UNIDIRECTIONAL_SEQUENCE_LSTM, operands);
    replace_last(m, lstm.attr("cell_clip", no_clip.clone()).attr("proj_clip", no_clip))
}

/// The results before the last are states, which TFLite keeps to itself.
fn replace_last<'a>(m: Match<'a>, layer: Building<'a>) -> Matched {
    let mut states = m.all_results();
    let output = states.pop().or_unrelated()?;
    require!(states.iter().all(|state| state.use_count() == 0), "its last state is used");
    let layer = layer.attr(ACTIVATION, Attr::string("TANH")).attr("time_major", Attr::bool(true));
    m.replace_uses(output, layer.value(output.ty()))?;
    m.erase()
}
