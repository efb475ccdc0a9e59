//! From a module to a model: each function and each region becomes a subgraph.

use indexmap::IndexSet;
use itertools::Itertools;
use mlir_analyzer_ir::{
    Attr, Block, Body, Code, Dense, Diagnostic, Dict, Op, OpId, Region, Type, Value, ValueId,
    checkpoint, decode_hex, with_stack,
};
use mlir_analyzer_semantics::Registry;
use mlir_analyzer_semantics::types::quant::Uniform;
use rustc_hash::{FxHashMap, FxHashSet};

use super::facts_in;
use super::lower_tensors::{Tensors, is_constant};
use super::model::{Graph, Kind, Model, Operation, Signature, Tensor};
use super::operators::{Field, Operator};
use super::schema::INTERMEDIATES;
use super::versions::version;

/// The StableHLO ops for which LiteRT has kernels.
const STABLEHLO_KERNELS: [&str; 13] = [
    "add", "and", "case", "composite", "gather", "maximum", "minimum", "multiply", "pad",
    "reduce_window", "rng_bit_generator", "scatter", "shift_left",
];

type Outcome<T> = Result<T, String>;

struct Lowering<'a> {
    registry: &'a Registry,
    functions: FxHashMap<&'a str, Op<'a>>,
    /// The functions whose subgraphs have a number, and those of them that are yet to be made.
    numbers: FxHashMap<OpId, usize>,
    pending: Vec<Op<'a>>,
    graphs: Vec<Graph>,
    /// Whether the module was a model once, which may be meant for a delegate.
    is_imported: bool,
    /// Within the body of a StableHLO op, which its kernel only looks at.
    is_in_body: bool,
    faults: Vec<Diagnostic>,
}

/// An option that follows from the op's values.
pub(super) fn derived_option(name: &str) -> Option<fn(Op<'_>) -> Option<Attr>> {
    Some(match name {
        "output_type" | "out_type" | "out_data_type" => |op| Some(op.result(0)?.ty().into()),
        "idx_out_type" => |op| Some(op.result(1)?.ty().into()),
        "in_data_type" => |op| Some(op.operand(0)?.ty().into()),
        "new_shape" => {
            |op| op.operand(1)?.producer().filter(|&it| is_constant(it))?.attr("value").cloned()
        }
        _ => return None,
    })
}

fn state_operands(name: &str) -> &'static [usize] {
    match name {
        "lstm" | "unidirectional_sequence_lstm" => &[18, 19],
        "bidirectional_sequence_lstm" => &[35, 36, 37, 38],
        "bidirectional_sequence_rnn" => &[4, 8],
        "rnn" | "svdf" | "unidirectional_sequence_rnn" => &[4],
        _ => &[],
    }
}

fn strings(list: Option<&Attr>) -> Vec<Vec<u8>> {
    list.and_then(Attr::as_array)
        .unwrap_or_default()
        .iter()
        .filter_map(Attr::as_bytes)
        .map(Vec::from)
        .collect()
}

pub(super) fn lower(body: &Body, registry: &Registry) -> Result<Model, Vec<Diagnostic>> {
    let module = body.top().ops().exactly_one().ok().filter(|op| op.is("builtin.module"));
    let (block, attrs) = module
        .and_then(|it| Some((it.entry(0)?, it.attrs().clone())))
        .unwrap_or((body.top(), Dict::default()));
    let functions = block
        .ops()
        .filter(|op| op.is("func.func"))
        .filter_map(|op| Some((op.symbol_name()?, op)))
        .collect();
    let (numbers, pending, graphs, faults) = Default::default();
    let is_imported = attrs.contains("tfl.schema_version");
    let mut lowering = Lowering {
        registry,
        functions,
        numbers,
        pending,
        graphs,
        is_imported,
        is_in_body: false,
        faults,
    };
    let is_inert = |op: &Op<'_>| {
        op.is("func.func")
            || op.is("sdy.mesh")
            || op.is("tf_saved_model.session_initializer")
                && op.attr("initializers").and_then(Attr::as_array) == Some(&[])
    };
    for op in block.ops().filter(|op| !is_inert(op)) {
        lowering.refuse(
            op,
            if op.name().dialect() == "tf_saved_model" {
                "a model has no such state; freeze the variables first"
            } else {
                "a model holds only functions"
            },
        );
    }
    let is_public = |op: &Op<'_>| {
        op.is("func.func")
            && op.attr("sym_visibility").and_then(Attr::as_str).is_none_or(|it| it == "public")
    };
    let entries = block
        .ops()
        .filter(is_public)
        .sorted_by_key(|op| op.symbol_name() != Some("main"))
        .collect_vec();
    if let Some(first) = module.or(block.first()).filter(|_| entries.is_empty()) {
        lowering.refuse(first, "there is no public function to be the model");
    }
    let signatures =
        entries.iter().flat_map(|&entry| lowering.signatures(entry, entries.len())).collect();
    // Metadata may name a subgraph by its number, so those of a model keep theirs.
    block
        .ops()
        .filter(|op| is_imported && op.is("func.func"))
        .for_each(|function| _ = lowering.number(function));
    while let Some(function) = lowering.pending.pop() {
        lowering.function(function);
    }
    if !lowering.faults.is_empty() {
        return Err(lowering.faults);
    }
    let metadata =
        attrs.get("tfl.metadata").and_then(Attr::as_dict).into_iter().flat_map(Dict::iter);
    let metadata = metadata
        .filter_map(|(name, value)| Some((name.to_string(), value.as_bytes()?.into())))
        .collect();
    let description = attrs
        .get("tfl.description")
        .and_then(Attr::as_bytes)
        .unwrap_or(if is_imported { b"" } else { b"Written by mlir-analyzer." });
    Ok(Model { description: description.into(), metadata, graphs: lowering.graphs, signatures })
}

impl<'a> Lowering<'a> {
    fn refuse(&mut self, op: Op<'_>, why: &str) {
        self.faults.push(Diagnostic::new(
            Code::Unwritable,
            op,
            format!("`{}` cannot be written to a TFLite model: {why}", op.name()),
        ));
    }

    /// Of a function's subgraph.
    fn number(&mut self, function: Op<'a>) -> usize {
        *self.numbers.entry(function.id()).or_insert_with(|| {
            self.pending.push(function);
            self.graphs.push(Graph::default());
            self.graphs.len() - 1
        })
    }

    fn named(&mut self, reference: Option<&Attr>) -> Outcome<usize> {
        let name = reference.and_then(|it| it.as_symbol().or(it.as_str())).unwrap_or_default();
        let function = self
            .functions
            .get(name)
            .copied()
            .ok_or_else(|| format!("there is no function `@{name}`"))?;
        Ok(self.number(function))
    }

    /// A function that is not from a model gets a signature even if it is not exported.
    fn signatures(&mut self, function: Op<'a>, entries: usize) -> Vec<Signature> {
        let (graph, mut keys) =
            (self.number(function), strings(function.attr("tf_saved_model.exported_names")));
        if keys.is_empty() && !self.is_imported {
            keys.push(
                function.symbol_name().filter(|_| entries > 1).unwrap_or("serving_default").into(),
            );
        }
        let (inputs, results) =
            mlir_analyzer_semantics::verify::signature(function).unwrap_or_default();
        let names = [("arg_attrs", "args", inputs.len()), ("res_attrs", "output", results.len())]
            .map(|(list, stem, count)| {
                let mut taken = FxHashSet::default();
                let name = |index: usize| {
                    let attrs =
                        function.attr(list).and_then(|it| it.as_array()?.get(index)?.as_dict());
                    let path =
                        strings(attrs.and_then(|it| it.get("tf_saved_model.index_path"))).pop();
                    let given = path.or_else(|| {
                        attrs?.get("tf._user_specified_name")?.as_bytes().map(Vec::from)
                    });
                    given
                        .filter(|it| taken.insert(it.clone()))
                        .unwrap_or_else(|| format!("{stem}_{index}").into())
                };
                (0..count).map(name).collect_vec()
            });
        keys.into_iter().map(|key| Signature { key, graph, names: names.clone() }).collect()
    }

    fn function(&mut self, function: Op<'a>) {
        let Some(block) = function.region(0).and_then(|it| it.blocks().exactly_one().ok()) else {
            return self.refuse(function, "it needs a body of one block");
        };
        let mut graph = self.graph(block, &[], false);
        graph.name = function.symbol_name().unwrap_or_default().into();
        let listed = function.attr("tf.entry_function").and_then(Attr::as_dict);
        for (side, indices) in [("outputs", &graph.outputs), ("inputs", &graph.inputs)] {
            let names = listed
                .and_then(|it| it.get(side)?.as_bytes())
                .unwrap_or_default()
                .split(|&byte| byte == b',')
                .collect_vec();
            for (position, tensor) in indices
                .iter()
                .enumerate()
                .filter_map(|(position, &index)| Some((position, usize::try_from(index).ok()?)))
            {
                let (name, given) = (
                    &mut graph.tensors[tensor].name,
                    names.get(position).filter(|it| names.len() == indices.len() && !it.is_empty()),
                );
                *name = given.map_or_else(
                    || {
                        if name.is_empty() && !self.is_imported {
                            format!("{side}_{position}").into()
                        } else {
                            name.clone()
                        }
                    },
                    |it| it.to_vec(),
                );
            }
        }
        self.graphs[self.numbers[&function.id()]] = graph;
    }

    /// `captured` are further inputs, and with `passes_on` further outputs too.
    fn graph(&mut self, block: Block<'a>, captured: &[Value<'a>], passes_on: bool) -> Graph {
        let (mut tensors, mut controls) = (Tensors::default(), FxHashMap::default());
        for input in block.arguments().chain(captured.iter().copied()) {
            let index = tensors.define(input).unwrap_or_else(|why| {
                block.parent_op().into_iter().for_each(|op| self.refuse(op, &why));
                -1
            });
            tensors.graph.inputs.push(index);
        }
        for op in block.ops().filter(|&op| !is_constant(op)) {
            checkpoint();
            if op.next().is_none() {
                tensors.graph.outputs = op
                    .operands()
                    .chain(captured.iter().copied().filter(|_| passes_on))
                    .map(|it| self.operand(&mut tensors, op, it))
                    .collect();
            } else if let Err(why) = with_stack(|| self.op(&mut tensors, op, &mut controls)) {
                self.refuse(op, &why);
                op.results().for_each(|result| _ = tensors.indices.insert(result.id(), -1));
            }
        }
        tensors.graph
    }

    fn operand(&mut self, tensors: &mut Tensors, user: Op<'_>, value: Value<'_>) -> i32 {
        tensors.of(value).unwrap_or_else(|why| {
            self.refuse(value.producer().filter(|&it| is_constant(it)).unwrap_or(user), &why);
            -1
        })
    }

    /// The number of a region's subgraph. One that only calls a function is that function's.
    fn region(
        &mut self,
        region: Region<'a>,
        captured: &[Value<'a>],
        passes_on: bool,
    ) -> Outcome<usize> {
        let (block, op) = (region.entry(), region.parent());
        let is_whole = |call: &Op<'_>| {
            let passes_all = block.is_some_and(|it| it.argument_ids() == call.operand_ids())
                && captured.is_empty();
            call.is("func.call")
                && passes_all
                && call.next().is_some_and(|end| {
                    end.next().is_none() && end.operand_ids() == call.result_ids()
                })
        };
        if let Some(call) = block.and_then(Block::first).filter(is_whole) {
            return self.named(call.attr("callee"));
        }
        let is_body =
            op.is_some_and(|it| it.name().dialect() == "stablehlo" && !it.is("stablehlo.case"));
        let outer = std::mem::replace(&mut self.is_in_body, is_body);
        let mut graph = match block {
            Some(block) => self.graph(block, captured, passes_on),
            None => {
                let mut tensors = Tensors::default();
                tensors.graph.inputs =
                    captured.iter().map(|&it| tensors.define(it)).try_collect()?;
                tensors.graph
            }
        };
        self.is_in_body = outer;
        graph.name =
            format!("{}_{}", op.map_or("region", |it| it.name().mnemonic()), self.graphs.len());
        self.graphs.push(graph);
        Ok(self.graphs.len() - 1)
    }

    /// `controls` has the operation for which each control token stands.
    fn op(
        &mut self,
        tensors: &mut Tensors,
        op: Op<'a>,
        controls: &mut FxHashMap<ValueId, usize>,
    ) -> Outcome<()> {
        match op.name().as_str() {
            _ if !op.is_exact() => Err("its syntax is not known".into()),
            "quantfork.stats" => {
                let index = op.operand(0).map_or(-1, |it| self.operand(tensors, op, it));
                tensors
                    .get(index)
                    .into_iter()
                    .for_each(|tensor| tensor.statistics = op.attrs().clone());
                tensors.indices.extend(op.result_ids().iter().map(|&id| (id, index)));
                Ok(())
            }
            "tfl.control_node" => {
                let (inner, end) = op
                    .entry(0)
                    .and_then(|it| it.ops().collect_tuple())
                    .ok_or("it holds more than one op")?;
                let position = tensors.graph.operations.len();
                self.op(tensors, inner, controls)?;
                tensors.graph.control_edges.extend(
                    op.operand_ids().iter().filter_map(|id| Some((*controls.get(id)?, position))),
                );
                controls.extend(op.result_ids().last().map(|&control| (control, position)));
                for (result, value) in op.results().zip(end.operands()) {
                    let index = self.operand(tensors, op, value);
                    tensors.indices.insert(result.id(), index);
                }
                Ok(())
            }
            _ => self.operation(tensors, op).map(|it| tensors.graph.operations.push(it)),
        }
    }

    fn operator(&self, op: Op<'_>) -> Outcome<&'static Operator> {
        let (dialect, mnemonic) = op.name().parts();
        let found = match (dialect, mnemonic) {
            ("tf", "If" | "StatelessIf") => Operator::named("if"),
            ("tfl", "basic_lstm") => Operator::named("lstm"),
            ("tfl", _) => Operator::named(mnemonic),
            ("stablehlo", _)
                if self.is_imported || self.is_in_body || STABLEHLO_KERNELS.contains(&mnemonic) =>
            {
                Operator::named(&op.name())
            }
            _ => None,
        };
        found.ok_or_else(|| {
            let remedy = match dialect {
                "func" => "; `-inline` removes calls",
                "tf" | "tf_executor" => "; `-tf-to-tfl` converts what can be, and `check --target tflite` says why the rest stays",
                "stablehlo" | "chlo" | "mhlo" | "sdy" => "; `-hlo-to-tfl` converts what can be",
                _ => "",
            };
            format!("LiteRT has no operator for it{remedy}")
        })
    }

    fn operation(&mut self, tensors: &mut Tensors, op: Op<'a>) -> Outcome<Operation> {
        let operator = (!op.is("tfl.custom")).then(|| self.operator(op)).transpose()?;
        let (name, captured) = (operator.map_or("", |it| it.name), captured_by(op));
        let is_loop = name.ends_with("while");
        if !captured.is_empty() && !is_loop && !matches!(name, "if" | "stablehlo.case") {
            return Err("its region uses a value from outside".into());
        }
        if is_loop && op.operands().len() != op.results().len() {
            return Err("it has more operands than results".into());
        }
        let mut inputs = Vec::new();
        for (position, value) in op.operands().chain(captured.iter().copied()).enumerate() {
            inputs.push(if state_operands(name).contains(&position) {
                tensors.state(value)?
            } else {
                self.operand(tensors, op, value)
            });
        }
        if matches!(name, "conv_2d" | "depthwise_conv_2d" | "fully_connected" | "transpose_conv") {
            settle_weights(tensors, op, &inputs)?;
        }
        let mut outputs: Vec<_> = op.results().map(|it| tensors.define(it)).try_collect()?;
        for &value in captured.iter().filter(|_| is_loop) {
            outputs.push(tensors.unnamed(value)?);
        }
        let facts = facts_in(op.location())
            .filter(|it| it.get("op").and_then(Attr::as_str) == Some(op.name().as_str()))
            .cloned()
            .unwrap_or_default();
        let listed = INTERMEDIATES
            .iter()
            .filter_map(|name| op.attr(name))
            .chain(facts.get("intermediates").and_then(Attr::as_array).unwrap_or_default());
        let intermediates = listed
            .filter_map(Attr::as_type)
            .map(|ty| tensors.add(Tensor::new(Vec::new(), ty)))
            .try_collect()?;
        let kind = match operator {
            Some(operator) => {
                let mut regions = op.regions();
                let option =
                    |field: &Field| self.option(op, *field, &facts, &mut regions, &captured);
                let options: Vec<_> = operator.fields.iter().map(option).try_collect()?;
                check_nothing_is_lost(op, operator)?;
                let is_set = |name: &str| {
                    operator
                        .fields
                        .iter()
                        .zip(&options)
                        .any(|(field, value)| field.name == name && !field.is_default(value))
                };
                Kind::Builtin { operator, version: version(name, op, is_set), options }
            }
            None => {
                let digits = op
                    .attr("custom_option")
                    .and_then(Attr::as_dialect)
                    .and_then(|it| it.text().split('"').nth(1)?.strip_prefix("0x"));
                Kind::Custom {
                    name: op
                        .attr("custom_code")
                        .and_then(Attr::as_bytes)
                        .unwrap_or_default()
                        .into(),
                    options: decode_hex(digits.unwrap_or_default()),
                }
            }
        };
        Ok(Operation { kind, inputs, outputs, intermediates })
    }

    fn option(
        &mut self,
        op: Op<'a>,
        field: Field,
        facts: &Dict,
        regions: &mut dyn Iterator<Item = Region<'a>>,
        captured: &[Value<'a>],
    ) -> Outcome<Attr> {
        let passes_on = field.name == "body" && op.name().ends_with("while");
        let nested = || op.attrs().iter().find_map(|(_, attr)| attr.param(field.name));
        let value = match (field.kind, derived_option(field.name)) {
            ("graph", _) if op.regions().len() == 0 => {
                Some(Attr::i64(self.named(op.attr(field.name))? as i64))
            }
            ("graph", _) => regions
                .next()
                .map(|it| self.region(it, captured, passes_on))
                .transpose()?
                .map(|it| Attr::i64(it as i64)),
            ("graphs", _) => Some(Attr::i64_list(
                regions
                    .map(|it| self.region(it, captured, false).map(|it| it as i64))
                    .collect::<Outcome<Vec<_>>>()?,
            )),
            (_, Some(derive)) => derive(op).filter(|it| field.holds(it)),
            _ if field.name == "custom_attributes" => {
                let is_extra = |name: &str| {
                    self.registry.info(op.name()).is_none_or(|it| it.def().attr(name).is_none())
                };
                Some(
                    op.attrs()
                        .iter()
                        .filter(|it| is_extra(&it.0))
                        .map(|(name, attr)| (name, attr.clone()))
                        .collect::<Dict>()
                        .into(),
                )
            }
            _ => self
                .registry
                .attr(op, field.name)
                .or_else(nested)
                .or(facts.get(field.name))
                .cloned()
                .or_else(|| window_default(op, field.name)),
        };
        let value = value.map_or_else(|| field.read(None), Ok)?;
        if field.holds(&value) {
            Ok(value)
        } else {
            Err(format!("the format has no room for this `{}`", field.name))
        }
    }
}

/// The values from outside that an op's regions use, but for constants.
fn captured_by(op: Op<'_>) -> Vec<Value<'_>> {
    let used = op
        .walk()
        .skip(1)
        .flat_map(Op::operands)
        .filter(|it| !it.is_inside(op) && !it.producer().is_some_and(is_constant));
    used.map(Value::id).collect::<IndexSet<_>>().into_iter().map(|id| op.body().value(id)).collect()
}

/// A model lists the strides, dilations and paddings that StableHLO may leave out.
fn window_default(op: Op<'_>, name: &str) -> Option<Attr> {
    let rank = op.operand(0)?.ty().rank()?.checked_sub(if op.is("stablehlo.convolution") {
        2
    } else {
        0
    })?;
    let (value, count) = match name {
        "window_strides" | "base_dilations" | "window_dilations" | "lhs_dilation"
        | "rhs_dilation" => (1, rank),
        "window_reversal" => (0, rank),
        "padding" if op.name().dialect() == "stablehlo" => (0, 2 * rank),
        _ => return None,
    };
    Some(Dense::list(64, vec![value; count]).into())
}

/// The format is older than some of StableHLO's attributes.
fn check_nothing_is_lost(op: Op<'_>, operator: &Operator) -> Outcome<()> {
    let has_field = |name: &str| operator.fields.iter().any(|it| it.name == name);
    let fields = op
        .attrs()
        .iter()
        .filter(|it| it.0.ends_with("dimension_numbers"))
        .filter_map(|it| it.1.as_dialect()?.params());
    let lost = fields
        .flat_map(Dict::iter)
        .find(|(name, value)| !has_field(name) && value.as_ints().is_some_and(|it| !it.is_empty()));
    let others = ["algorithm", "called_computations", "output_operand_aliases"].into_iter();
    let lost = lost.map(|it| it.0.as_str()).or(others
        .into_iter()
        .find(|name| op.attr(name).is_some_and(|it| it.as_array() != Some(&[]))));
    lost.map_or(Ok(()), |name| Err(format!("the format has no room for its `{name}`")))
}

/// What the text of a layer does not say about how its weights and its bias are stored.
fn settle_weights(tensors: &mut Tensors, op: Op<'_>, inputs: &[i32]) -> Outcome<()> {
    let is_float = op.result_types().all(|it| it.element().is_float());
    if inputs
        .get(1)
        .and_then(|&it| tensors.get(it))
        .is_some_and(|it| is_float && it.ty.element().is_integer() && it.blocks.is_none())
    {
        return Err("its weights are integers that have no scales; scales for blocks are in the locations, which `--mlir-print-debuginfo` keeps".into());
    }
    // No kernel takes a narrow bias. It is one of 64 bits, which no quantized type has, as is that
    // of 16-bit activations unless the op says otherwise.
    let is_short = |ty| Uniform::of(ty).is_some_and(|it| it.storage.width() == Some(16));
    let is_wide = op.result_types().any(is_short) && op.attr("quantized_bias_type").is_none();
    if let Some(bias) = inputs
        .last()
        .filter(|_| inputs.len() > 2)
        .and_then(|&it| tensors.get(it))
        .filter(|it| it.data.is_some())
        && Uniform::of(bias.ty).is_some_and(|it| is_wide || it.storage.width() < Some(32))
    {
        bias.stored_as = Some(Type::int(64));
    }
    Ok(())
}
